#include "io/output/text_file.h"

#include "core/base/memory.h"

#include <errno.h>
#include <stdlib.h>

static bool cannot_write(const cs_text_file *stream, cs_error *error) {
    return cs_fail_to_write(stream->replacement.path, errno, error);
}

bool cs_text_file_open(cs_text_file *stream, const char *folder, const char *name, cs_error *error) {
    stream->out = NULL;
    char *path = folder ? cs_path_join(folder, name) : cs_copy_text(name);
    bool begun = cs_replacement_begin(&stream->replacement, path, error);
    free(path);
    if (!begun)
        return false;
    stream->out = fopen(stream->replacement.temporary, "w");
    return stream->out || cs_replacement_end(&stream->replacement, cannot_write(stream, error), error);
}

bool cs_text_file_flush(cs_text_file *stream, cs_error *error) {
    return (fflush(stream->out) == 0 && !ferror(stream->out)) || cannot_write(stream, error);
}

bool cs_text_file_close(cs_text_file *stream, bool ok, cs_error *error) {
    if (!stream->out)
        return ok;
    bool written = !ferror(stream->out);
    written = fclose(stream->out) == 0 && written;
    stream->out = NULL;
    return cs_replacement_end(&stream->replacement, ok && (written || cannot_write(stream, error)), error);
}
