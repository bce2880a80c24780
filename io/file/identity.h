// Telling one state of a file's content from another without reading it all. Nothing here is collective.
#ifndef CS_IO_FILE_IDENTITY_H
#define CS_IO_FILE_IDENTITY_H

#include "core/base/error.h"

#include <stdint.h>

// Of int64_t alone, so that MPI can carry it. All zeros is an unknown file, which equals none.
typedef struct {
    int64_t size;
    int64_t modified; // nanoseconds since 1970
    int64_t checksum; // of 8 blocks of 16 KiB from the first byte to the last; never 0
    int64_t stamp;    // of its inode and last change of status, which no copy keeps
} cs_file_identity;

// A folder, which is a Zarr store, is known by the sizes and times of some of its files.
bool cs_file_identify(const char *path, cs_file_identity *identity, cs_error *error);

// Whether sizes, times and checksums agree, as they do for a file that was moved, or copied with its time.
bool cs_same_identity(const cs_file_identity *a, const cs_file_identity *b);
// A number that is equal where cs_same_identity holds, to store or to mix into other keys.
uint64_t cs_identity_key(const cs_file_identity *identity);

// Whether `path` still holds what `known` describes. It opens the file only if the stamp has changed.
bool cs_file_is_unchanged(const char *path, const cs_file_identity *known);

#endif
