// Giving a source its mesh, from the places of its points.
#ifndef CS_IO_LAYOUT_MESH_READING_H
#define CS_IO_LAYOUT_MESH_READING_H

#include "io/layout/contents.h"

// `points` has only its shape. `key` is 0 unless the places are known by one. If they `may_move` and do, the
// source keeps the planes, and its grid holds all their positions.
bool cs_source_read_mesh(cs_source *source, const cs_plane planes[2], cs_mesh_points points, uint64_t key,
                         bool may_move, cs_error *error);

typedef struct {
    double lat, lon;
    double turn; // the rotated longitude of the true pole
} cs_rotated_pole;

// From the rotated latitude of each row and longitude of each column.
bool cs_source_make_rotated_mesh(cs_source *source, cs_mesh_points points, const double *lat,
                                 const double *lon, cs_rotated_pole pole, cs_error *error);

// The mesh where it lies at this step, which the caller releases. NULL on failure.
cs_mesh *cs_source_mesh_at(const cs_source *source, int step, cs_error *error);

#endif
