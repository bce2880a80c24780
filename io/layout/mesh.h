// Points with their own latitudes and longitudes, and the way from them to a regular grid. The process keeps
// a few, so that all the files on one mesh share its weights. Any thread may call it.
#ifndef CS_IO_LAYOUT_MESH_H
#define CS_IO_LAYOUT_MESH_H

#include "core/geo/remap.h"

#include <pthread.h>

typedef struct {
    int rows, columns; // one row unless they make a rectangle
    float *lat, *lon;  // degrees
    bool x_is_first;   // the rows, and not the columns, count along x
    bool x_falls;
} cs_mesh_points;

typedef struct {
    cs_grid grid;   // the regular one
    cs_grid stored; // by which planes are read in the mesh's own order; it has no coordinates
    // The points are those of `grid` already, so that nothing is to be remapped. Latitude may be the second
    // axis.
    bool is_regular, lat_is_second;

    // For mesh_reading.c and mesh.c.
    uint64_t key;
    int users;
    int64_t last_use;
    pthread_mutex_t mutex;
    cs_mesh_points points;
    cs_mesh_extent extent;
    cs_point_tree tree;
    cs_triangle *triangles;
    cs_direction *directions;
} cs_mesh;

// A grid by which to read points in their own order. The caller frees it.
cs_grid cs_grid_of_points(int rows, int columns);
uint64_t cs_mesh_points_key(const cs_mesh_points *points);

// Release what these two give. NULL if none has the key.
cs_mesh *cs_mesh_find(uint64_t key);
// Takes the points' arrays. `range` is the extent of all the positions of a mesh that moves, or else NULL.
// NULL on failure.
cs_mesh *cs_mesh_make(uint64_t key, cs_mesh_points points, const cs_mesh_extent *range, cs_error *error);
// Takes NULL.
void cs_mesh_release(cs_mesh *mesh);

// For each point of `grid`. They are found at the first call.
const cs_triangle *cs_mesh_triangles(cs_mesh *mesh);
const cs_direction *cs_mesh_directions(cs_mesh *mesh);

#endif
