// A k-d tree of points on the sphere, for finding those nearest to a place.
#ifndef CS_CORE_GEO_POINT_TREE_H
#define CS_CORE_GEO_POINT_TREE_H

#include "core/geo/sphere.h"

typedef struct {
    double at[3];
    int32_t id;
    int32_t axis; // along which it parts its branch
} cs_tree_point;

typedef struct {
    int64_t count;
    cs_tree_point *points; // released with free()
} cs_point_tree;

// Leaves out the points whose latitude or longitude is not one.
cs_point_tree cs_point_tree_of(const float *lat, const float *lon, int64_t count);

typedef struct {
    const cs_tree_point *point;
    double squared_chord;
} cs_neighbour;

// Fills `found` with up to `wanted` points, the nearest first, that lie within `chord`. Returns their number.
int cs_nearest_points(const cs_point_tree *tree, const double place[3], int wanted, double chord,
                      cs_neighbour *found);

#endif
