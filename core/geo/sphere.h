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

cs_point cs_point_of_pixel(const cs_grid *grid, int64_t pixel);
// Of a point of any length. The longitude is in [0, 360).
double cs_point_lat(cs_point point);
double cs_point_lon(cs_point point);

// a + share x b.
static inline cs_point cs_point_plus(cs_point a, double share, cs_point b) {
    return (cs_point){a.x + share * b.x, a.y + share * b.y, a.z + share * b.z};
}

// On the way from a to b, but inside the sphere.
static inline cs_point cs_point_between(cs_point a, cs_point b, double share) {
    return cs_point_plus(a, share, cs_point_plus(b, -1, a));
}

static inline double cs_chord(cs_point a, cs_point b) {
    return sqrt((a.x - b.x) * (a.x - b.x) + (a.y - b.y) * (a.y - b.y) + (a.z - b.z) * (a.z - b.z));
}

// The index of the first of `points` that is nearest to `place`.
int cs_nearest_of(const cs_point *points, int count, cs_point place);

double cs_arc_km(double chord);
double cs_distance_km(double lat_a, double lon_a, double lat_b, double lon_b);
double cs_degrees_between(const cs_grid *grid, int64_t pixel, int64_t other);

// The area of one cell of this row. Cells end midway between points, and at the poles.
double cs_cell_area_km2(const cs_grid *grid, int row);

#endif
