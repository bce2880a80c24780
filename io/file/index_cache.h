// The folder where indexes of GRIB files and of large trees are kept, since archives are seldom writable.
// An index only saves time, so nothing here is an error.
#ifndef CS_IO_FILE_INDEX_CACHE_H
#define CS_IO_FILE_INDEX_CACHE_H

#include <stdbool.h>
#include <stdint.h>

// Under XDG_CACHE_HOME or ~/.cache. The caller frees it; NULL if neither is known.
char *cs_cached_index_path(uint64_t key, const char *extension);

// Has `write` make the file under a name of its own, as other jobs may be making it too, and then renames it.
// Warns once if that fails. `path` may be NULL.
void cs_cached_index_save(const char *path, bool (*write)(const char *path, const void *index),
                          const void *index);

#endif
