// NetCDF: the classic formats, and NetCDF-4 with its groups.
#ifndef CS_IO_FORMAT_NETCDF_H
#define CS_IO_FORMAT_NETCDF_H

#include "io/format/header.h"

extern const cs_file_format cs_netcdf_format;

bool cs_netcdf_is_classic(const cs_store *store);
// For a store of this format: opens it as HDF5, unless it is classic or that has been done.
bool cs_netcdf_open_hdf5(cs_store *store, cs_error *error);

#endif
