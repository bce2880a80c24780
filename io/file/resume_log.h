// The finished parts of an unfinished output, as checksummed records in the file ".NAME.resume" beside it.
// It only grows, so a kill can spoil no more than its end, whereas an open HDF5 file is lost. Nothing here is
// collective.
#ifndef CS_IO_FILE_RESUME_LOG_H
#define CS_IO_FILE_RESUME_LOG_H

#include "core/base/error.h"

#include <stddef.h>
#include <stdint.h>

// What a crash of the node may lose.
#define CS_RESUME_SYNC_S 10.0

typedef struct cs_resume_log cs_resume_log;

// The whole records in the log of `output`; 0 unless it was begun with this `recipe`, a text that names all
// that shapes the output.
int64_t cs_resume_log_count(const char *output, const char *recipe);

// Begins a new log if `kept` is 0. Otherwise the first `kept` records are to be read, and the next one that
// is added follows them. NULL on failure.
cs_resume_log *cs_resume_log_open(const char *output, const char *recipe, int64_t kept, cs_error *error);
// The caller frees the record. NULL on failure.
void *cs_resume_log_read(cs_resume_log *log, size_t *bytes, cs_error *error);
bool cs_resume_log_add(cs_resume_log *log, const void *record, size_t bytes, cs_error *error);

// Makes what was added last through a crash, as for a stop.
bool cs_resume_log_sync(cs_resume_log *log, cs_error *error);
// Removes the log if the output is `finished`, or if it has never been synced and so holds little work.
// Returns whether it stays. Takes NULL.
bool cs_resume_log_close(cs_resume_log *log, bool finished);
void cs_resume_log_remove(const char *output);

#endif
