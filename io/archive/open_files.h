// The few files of an archive that stay open, since the next read is often of another step, band or label set
// of the same. Any number of threads may call it.
#ifndef CS_IO_ARCHIVE_OPEN_FILES_H
#define CS_IO_ARCHIVE_OPEN_FILES_H

#include "io/archive/archive.h"

typedef struct cs_open_files cs_open_files;

// It borrows the archive, the channels and the cache. `series` is the number of files that a sample has.
cs_open_files *cs_open_files_create(const cs_data_archive *archive, const cs_channels *channels,
                                    cs_source_detail detail, cs_chunk_cache *chunks, int series);
// Takes NULL.
void cs_open_files_destroy(cs_open_files *files);

// NULL on failure, as when the file has changed.
const cs_source *cs_open_files_acquire(cs_open_files *files, int64_t file, cs_error *error);
// After a failure the file is opened anew, which cures a stale handle. Takes a NULL source, and keeps errno.
void cs_open_files_release(cs_open_files *files, const cs_source *source, bool failed);

// Has the files that are open now checked for changes at their next use, as if they were opened then.
void cs_open_files_doubt(cs_open_files *files);

#endif
