// The header of the classic NetCDF formats (CDF-1, 2 and 5). The library does not tell where a variable
// starts, reads a cut file as zeros, and allocates whatever a damaged count asks for.
#ifndef CS_IO_FORMAT_NETCDF_CLASSIC_H
#define CS_IO_FORMAT_NETCDF_CLASSIC_H

#include "io/format/store.h"

// Walks the header of a classic file, which netCDF trusts blindly, and gives each variable's offset.
// The caller frees them. NULL if it is damaged or cut short.
int64_t *cs_netcdf_classic_offsets(const cs_store *store, int64_t *record_bytes, cs_error *error);

#endif
