// Finding the fields of a GRIB file. ecCodes passes over what it does not recognise without a word, trusts
// the lengths of sections, and cannot go back to the second field of a message.
#ifndef CS_IO_FORMAT_GRIB_SECTIONS_H
#define CS_IO_FORMAT_GRIB_SECTIONS_H

#include "io/format/store.h"

enum { CS_GRIB_SECTIONS = 8 };

// The sections that make up one field. Those that it lacks have no length.
typedef struct {
    int64_t message;                                               // its first byte in the file
    uint32_t offsets[CS_GRIB_SECTIONS], lengths[CS_GRIB_SECTIONS]; // from there
} cs_grib_place;

// Whether a message starts the file, perhaps after the heading of a bulletin.
bool cs_grib_starts(const cs_store *store);

// Calls `found` for each field in turn. Fails at a damaged message, or if `found` does.
bool cs_grib_walk(const cs_store *store, bool (*found)(void *context, const cs_grib_place *, cs_error *),
                  void *context, cs_error *error);

// The field as a message of its own, which the caller frees; NULL on failure. Without `values` the bulk of
// the long sections is not read.
unsigned char *cs_grib_read(const cs_store *store, const cs_grib_place *place, bool values, size_t *size,
                            cs_error *error);

// Returns false.
bool cs_grib_fail(const cs_store *store, int64_t message, const char *what, cs_error *error);

#endif
