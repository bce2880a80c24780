// What ecCodes makes of a field. Any thread may call it.
#ifndef CS_IO_FORMAT_GRIB_CODES_H
#define CS_IO_FORMAT_GRIB_CODES_H

#include "io/format/grib_sections.h"

#include <float.h>

#define CS_GRIB_MISSING FLT_MAX

// The structures below are stored in indexes, and have no padding.

typedef struct {
    uint64_t key; // equal for one grid
    char type[32];
    int64_t points, columns, rows; // the last two are 0 unless the points make a rectangle
    int64_t gaussian;              // latitudes between a pole and the equator
    int64_t westward, by_columns, alternating, relative_winds;
    double first_lat, last_lat, first_lon, last_lon;
} cs_grib_grid;

// What the fields of one variable share.
typedef struct {
    char name[40], units[48], standard_name[96], level_type[48], step_type[16];
    double level[2]; // top and bottom; zeros on pressure and hybrid levels, which make an axis
    cs_grib_grid grid;
} cs_grib_series;

typedef struct {
    cs_grib_place place;
    int64_t valid, start; // seconds since 1970
    double level;         // in hPa, or the number of a hybrid one
    int32_t interval;     // seconds
    int32_t member;       // -1 for none
    uint32_t experiment;  // tells the centres and their experiments apart
    int32_t series;
} cs_grib_field;

// 0 in a build without ecCodes, where the other calls fail.
long cs_grib_library_version(void);

// Fills all but the field's `place`, which it reads, and its `series`.
bool cs_grib_describe(const cs_store *store, cs_grib_field *field, cs_grib_series *series, cs_error *error);

typedef enum { CS_GRIB_VALUES, CS_GRIB_LATITUDES, CS_GRIB_LONGITUDES } cs_grib_content;
bool cs_grib_decode(const cs_store *store, const cs_grib_place *place, cs_grib_content content,
                    int64_t points, double *values, cs_error *error);

// A and then B of the hybrid levels' edges, which the caller frees; NULL if there are none.
double *cs_grib_hybrid_edges(const cs_store *store, const cs_grib_place *place, int *edges);
// From north to south, which the caller frees; NULL on failure.
double *cs_grib_gaussian_latitudes(int64_t half);

#endif
