// Telling a file's axes apart, by the CF conventions and the usual names.
#ifndef CS_IO_LAYOUT_CF_AXES_H
#define CS_IO_LAYOUT_CF_AXES_H

#include "io/layout/netcdf_file.h"

// Gives the axes their kinds, and the variables their grids. Fails if none is on a latitude-longitude grid.
bool cs_cf_classify_axes(cs_netcdf_file *file, cs_error *error);

#endif
