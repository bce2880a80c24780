// The layout of NetCDF, Zarr and GRIB: one variable a channel, each time step a sample, and LABELS.
#ifndef CS_IO_LAYOUT_CF_LAYOUT_H
#define CS_IO_LAYOUT_CF_LAYOUT_H

#include "io/layout/contents.h"

bool cs_open_cf_layout(cs_source *source, const cs_file_format *format, cs_error *error);

#endif
