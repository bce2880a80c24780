// Great-circle geometry, and connected regions of a grid. Angles are in degrees.
#ifndef CS_CORE_GEO_SPHERE_H
#define CS_CORE_GEO_SPHERE_H

#include "core/geo/grid.h"

#include <math.h>
#include <stdint.h>

#define CS_EARTH_RADIUS_KM 6371.0
#define CS_RADIANS (M_PI / 180) // in a degree
#define CS_KM_PER_DEGREE (CS_EARTH_RADIUS_KM * CS_RADIANS)

double cs_distance_km(double lat_a, double lon_a, double lat_b, double lon_b);

// The area of one cell of this row. Cells end midway between points, and at the poles.
double cs_cell_area_km2(const cs_grid *grid, int row);

// Numbers the 8-connected regions of pixels that equal `value` from 1, in the order of their first pixels,
// and returns how many there are. `ids` (height, width) is overwritten, with 0 elsewhere.
int32_t cs_label_regions(const uint8_t *mask, uint8_t value, int height, int width, bool wraps, int32_t *ids);

typedef struct {
    int64_t pixels;
    double area_km2;
    double lat, lon;  // the area-weighted centroid on the sphere; `lon` in [0, 360)
    double length_km; // between its far ends: the pixel furthest from the centroid, and that furthest from it
    double width_km;  // area / length
} cs_shape;

// Fills shapes[id - 1] for the ids 1..count.
void cs_measure_regions(const cs_grid *grid, const int32_t *ids, int32_t count, cs_shape *shapes);

#endif
