// The connected regions of a mask, held as runs of pixels, and their shapes on the sphere. Storms cover a few
// percent of a grid, so work on runs is far less than work on pixels.
#ifndef CS_CORE_GEO_REGIONS_H
#define CS_CORE_GEO_REGIONS_H

#include "core/geo/grid.h"

#include <stdint.h>
#include <string.h>

// Neighbouring pixels of one row.
typedef struct {
    int32_t start, length; // `start` is row x width + column
    int32_t region;        // from 0
} cs_pixel_run;

// A region is 8-connected pixels of one value. They are numbered by value, then by their first pixels.
typedef struct {
    int32_t count;
    uint8_t *values; // by region
    int64_t run_count;
    cs_pixel_run *runs; // in rising order
} cs_regions;

// The values 0 and 255 make no regions.
cs_regions cs_find_regions(const uint8_t *mask, int height, int width, bool wraps);
void cs_regions_free(cs_regions *regions);

// How many of the first `most` values, at least one, equal the first.
static inline int cs_run_length(const uint8_t *values, int most) {
    const uint64_t same = values[0] * UINT64_C(0x0101010101010101);
    int length = 1;
    for (uint64_t word; length + 8 <= most && (memcpy(&word, values + length, 8), word == same);)
        length += 8;
    while (length < most && values[length] == values[0])
        length++;
    return length;
}

typedef struct {
    int64_t pixels;
    double area_km2;
    double lat, lon;  // the area-weighted centroid on the sphere; `lon` in [0, 360)
    double length_km; // between its far ends: the pixel furthest from the centroid, and that furthest from it
    double width_km;  // area / length
} cs_shape;

// The shape of each region, in memory that the caller frees. It does not read `values`.
cs_shape *cs_measure_regions(const cs_grid *grid, const cs_regions *regions);
// Only their areas, which is faster.
double *cs_region_areas_km2(const cs_grid *grid, const cs_regions *regions);

#endif
