// An array on disk, for what grows with the length of a series. The file has no name, so none is left behind.
#ifndef CS_EVENTS_SPOOL_H
#define CS_EVENTS_SPOOL_H

#include "core/base/error.h"

#include <stddef.h>
#include <stdint.h>

typedef struct {
    const char *folder; // borrowed; NULL while closed
    int descriptor;
    size_t record_size;
    int64_t count; // one more than the last record written
    int failure;   // errno of the first read or write that failed
} cs_spool;

bool cs_spool_open(cs_spool *spool, const char *folder, size_t record_size, cs_error *error);
// Safe on a zeroed spool.
void cs_spool_close(cs_spool *spool);

// After a failure, reads give zeros until cs_spool_check reports it.
void cs_spool_write(cs_spool *spool, int64_t first, const void *records, size_t count);
void cs_spool_read(cs_spool *spool, int64_t first, void *records, size_t count);
bool cs_spool_check(const cs_spool *spool, cs_error *error);

#endif
