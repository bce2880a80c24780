// netCDF rewrites the paths that it is given: it takes some for addresses, and turns backslashes into
// slashes. These take any path, and return netCDF's status. The caller holds the HDF5 lock.
#ifndef CS_IO_FILE_NETCDF_PATH_H
#define CS_IO_FILE_NETCDF_PATH_H

int cs_netcdf_open(const char *path, int *id); // to read
int cs_netcdf_create(const char *path, int *id);

#endif
