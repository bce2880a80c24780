#include "io/file/index_cache.h"

#include "core/base/memory.h"
#include "io/file/files.h"

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

char *cs_cached_index_path(uint64_t key, const char *extension) {
    const char *cache = getenv("XDG_CACHE_HOME"), *home = getenv("HOME");
    const bool named = cache && cache[0];
    if (!named && !(home && home[0]))
        return NULL;
    return cs_format("%s%s/climseg/indexes/%016llx%s", named ? cache : home, named ? "" : "/.cache",
                     (unsigned long long)key, extension);
}

static bool save(const char *path, bool (*write)(const char *, const void *), const void *index) {
    char *folder = cs_path_folder(path), *draft = cs_format("%s.XXXXXX", path);
    const int descriptor = cs_make_folders(folder, &(cs_error){0}) ? mkstemp(draft) : -1;
    const bool ok =
        descriptor >= 0 && close(descriptor) == 0 && write(draft, index) && rename(draft, path) == 0;
    if (!ok && descriptor >= 0)
        unlink(draft);
    free(draft);
    free(folder);
    return ok;
}

void cs_cached_index_save(const char *path, bool (*write)(const char *, const void *), const void *index) {
    static atomic_flag warned = ATOMIC_FLAG_INIT;
    if (!(path && save(path, write, index)) && !atomic_flag_test_and_set(&warned))
        cs_warn(
            "cannot keep an index%s%s, so the files will be scanned again; set XDG_CACHE_HOME to a folder "
            "that can be written",
            path ? " as " : "", path ? path : "");
}
