// Minima of a field that have a closed contour around them.
#ifndef CS_CORE_GEO_LOWS_H
#define CS_CORE_GEO_LOWS_H

#include "core/geo/grid.h"

#include <stdint.h>

typedef struct {
    const cs_grid *grid; // borrowed
    uint32_t *visitor;   // (pixels): the last flood that reached each
    uint32_t flood;
    int32_t *pending;
} cs_low_finder;

cs_low_finder cs_low_finder_make(const cs_grid *grid);
void cs_low_finder_free(cs_low_finder *finder);

// Whether the field rises by `rise` all around the pixel within `degrees`, with no deeper point inside.
bool cs_is_closed_low(cs_low_finder *finder, const float *field, int64_t pixel, double rise, double degrees);

#endif
