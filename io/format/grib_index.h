// What a GRIB file holds. It has no table of contents, so that of a longer file is kept in the cache.
#ifndef CS_IO_FORMAT_GRIB_INDEX_H
#define CS_IO_FORMAT_GRIB_INDEX_H

#include "io/format/grib_codes.h"

// One block, in memory as in the cache. The series follow the fields.
typedef struct {
    uint64_t checksum; // of all the rest
    int32_t field_count, series_count;
    cs_grib_field fields[]; // by series, valid time, member and level, with one field for each
} cs_grib_index;

// The caller frees it; NULL on failure.
cs_grib_index *cs_grib_index_of(const cs_store *store, cs_error *error);

static inline const cs_grib_series *cs_grib_series_in(const cs_grib_index *index) {
    return (const cs_grib_series *)(index->fields + index->field_count);
}

// The order of `fields`.
int cs_grib_compare_fields(const void *a, const void *b);

#endif
