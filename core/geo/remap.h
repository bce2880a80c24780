// From points with their own latitudes and longitudes to a regular grid: each point of the grid is
// interpolated linearly within the Delaunay triangle that holds it. One method so serves every kind of mesh.
#ifndef CS_CORE_GEO_REMAP_H
#define CS_CORE_GEO_REMAP_H

#include "core/geo/point_tree.h"

// What a mesh needs of a grid. All zeros has seen no mesh.
typedef struct {
    int64_t points;
    double spacing;             // degrees, in the median
    double coarsest;            // degrees
    bool global;                // it has no edge
    double south, north;        // with a pole that it surrounds
    float west[360], east[360]; // its ends within each degree of longitude
    bool reaches[360];
} cs_mesh_extent;

// Widens `extent` to hold a mesh, or another position of a moving one. False if the points are too few, or
// lie on one another.
bool cs_mesh_extent_add(cs_mesh_extent *extent, const cs_point_tree *tree);
// A grid of a round spacing near the mesh's own, whose points are multiples of it.
bool cs_grid_for_mesh(const cs_mesh_extent *extent, int most_along, cs_grid *grid, cs_error *error);

typedef struct {
    int32_t corners[3]; // the heaviest first; all -1 where the mesh does not reach
    float weights[2];   // of the second and third
} cs_triangle;

// One for each point of the grid. The caller frees them.
cs_triangle *cs_find_triangles(const cs_point_tree *tree, const cs_mesh_extent *extent, const cs_grid *grid);

// NaN corners are left out of the mean, and the result is NaN only where the heaviest is or the mesh does not
// reach. Returns the number of the latter.
int64_t cs_remap_values(const cs_triangle *triangles, int64_t count, const float *values, float *result);
void cs_remap_nearest(const cs_triangle *triangles, int64_t count, const uint8_t *values, uint8_t outside,
                      uint8_t *result);

// A mesh whose points make a rectangle, in which the next point along x is `stride` on.
typedef struct {
    const float *lat, *lon;
    int64_t stride, length; // of x
    bool backward;          // x falls that way
} cs_mesh_lines;

// The eastward and northward part of the mesh's x direction at each point of the grid. The caller frees them.
typedef struct {
    float east, north;
} cs_direction;
cs_direction *cs_find_directions(const cs_mesh_lines *lines, int64_t points, const cs_triangle *triangles,
                                 const cs_grid *grid);

// The true place of one in a rotated grid, whose pole is at (`pole_lat`, `pole_lon`).
void cs_unrotate(double pole_lat, double pole_lon, double *lat, double *lon);

#endif
