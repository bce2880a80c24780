// Great-circle geometry. Angles are in degrees.
#ifndef CS_CORE_GEO_SPHERE_H
#define CS_CORE_GEO_SPHERE_H

#include "core/geo/grid.h"

#include <math.h>
#include <stdint.h>

#define CS_EARTH_RADIUS_KM 6371.0
#define CS_RADIANS (M_PI / 180) // in a degree
#define CS_KM_PER_DEGREE (CS_EARTH_RADIUS_KM * CS_RADIANS)

// On the unit sphere.
typedef struct {
    double x, y, z;
} cs_point;

cs_point cs_point_at(double lat, double lon);

static inline double cs_chord(cs_point a, cs_point b) {
    return sqrt((a.x - b.x) * (a.x - b.x) + (a.y - b.y) * (a.y - b.y) + (a.z - b.z) * (a.z - b.z));
}

double cs_arc_km(double chord);
double cs_distance_km(double lat_a, double lon_a, double lat_b, double lon_b);

// The area of one cell of this row. Cells end midway between points, and at the poles.
double cs_cell_area_km2(const cs_grid *grid, int row);

#endif
