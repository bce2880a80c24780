// Finding the latitudes and longitudes of fields that are not on a grid of those: in the file, in that of
// --mesh, or from a rotated pole.
#ifndef CS_IO_LAYOUT_CF_MESH_H
#define CS_IO_LAYOUT_CF_MESH_H

#include "io/layout/contents.h"

// For a file without a regular grid: gives the source its mesh and grid, and the variables on that mesh their
// axes. `disguise` is as cs_cf_classify_axes gave it.
bool cs_cf_open_mesh(cs_source *source, cs_header *file, const char *disguise, cs_error *error);

// Whether a variable is a component along the x or y of its mesh.
bool cs_cf_is_grid_relative(const cs_header *file, int variable);

#endif
