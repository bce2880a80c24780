// netCDF rewrites the paths that it is given: it takes some for addresses, and turns backslashes into
// slashes. These take any path, and return netCDF's status. The caller holds the HDF5 lock.
#ifndef CS_IO_FILE_NETCDF_PATH_H
#define CS_IO_FILE_NETCDF_PATH_H

#include "core/base/error.h"

int cs_netcdf_open(const char *path, int *id); // to read
int cs_netcdf_create(const char *path, int *id);

// Fails for a `status` that a call on a file being written has returned. netCDF reports a full disk as a lack
// of permission or as an error of HDF5, so `cause`, the errno value after that call, comes first.
bool cs_netcdf_fail_to_write(const char *path, int status, int cause, cs_error *error);

#endif
