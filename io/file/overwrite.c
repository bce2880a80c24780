#include "io/file/overwrite.h"

#include "core/base/memory.h"
#include "io/file/files.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { MARKER_WITHIN = 4096 };

bool cs_holds_content(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && status.st_size > 0 && cs_is_replaced(path);
}

bool cs_refuse_to_replace(const char *path, const char *why, cs_error *error) {
    return cs_fail(error, "%s %s; write to another place, or add --overwrite to replace it", path, why);
}

bool cs_file_has_marker(const char *path, const char *marker) {
    FILE *in = cs_holds_content(path) ? fopen(path, "rbe") : NULL;
    if (!in)
        return false;
    char start[MARKER_WITHIN];
    const size_t size = fread(start, 1, sizeof start, in);
    fclose(in);
    return memmem(start, size, marker, strlen(marker)) != NULL;
}

bool cs_check_text_output(const char *path, const char *marker, const char *kind, cs_error *error) {
    if (!cs_holds_content(path) || cs_file_has_marker(path, marker))
        return true;
    char *why = cs_format("exists, and is not %s", kind);
    cs_refuse_to_replace(path, why, error);
    free(why);
    return false;
}

char *cs_real_folder(const char *path) {
    char *folder = cs_path_folder(path), *real = realpath(folder, NULL);
    free(folder);
    return real ? real : cs_copy_text("");
}

bool cs_is_another_folder(const char *earlier, const char *now) {
    return earlier && cs_is_folder(earlier) && !cs_same_file(earlier, now);
}
