// Zarr stores of versions 2 and 3 in a folder, with the names of the axes where xarray puts them.
#ifndef CS_IO_FORMAT_ZARR_H
#define CS_IO_FORMAT_ZARR_H

#include "io/format/header.h"

extern const cs_file_format cs_zarr_format;

#endif
