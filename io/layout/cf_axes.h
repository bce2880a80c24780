// Telling a file's axes apart, by the CF conventions and the usual names.
#ifndef CS_IO_LAYOUT_CF_AXES_H
#define CS_IO_LAYOUT_CF_AXES_H

#include "io/format/header.h"

// Gives the axes their kinds, and the variables their grids. False if none is on a latitude-longitude grid.
// `disguise` is "rotated" or "projected" if there are signs of such a grid; else NULL.
bool cs_cf_classify_axes(cs_header *file, const char **disguise);

// What a variable would be the coordinate of.
cs_axis_kind cs_cf_kind_of_coordinate(const cs_header *file, int variable);

// Whether they are one axis, or alike in name and coordinates, as those of two groups may be. Takes NULL.
bool cs_cf_same_axis(const cs_header *file, const cs_dimension *a, const cs_dimension *b);

#endif
