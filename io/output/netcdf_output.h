// Defining a CF NetCDF-4 file. The first failure is kept, so that calls need no checks of their own. The
// caller holds the HDF5 lock.
#ifndef CS_IO_OUTPUT_NETCDF_OUTPUT_H
#define CS_IO_OUTPUT_NETCDF_OUTPUT_H

#include "core/base/error.h"

#include <stddef.h>

typedef struct {
    const char *name, *value;
} cs_attribute;

typedef struct {
    int id;            // netCDF's
    int status, cause; // of the first call that failed: netCDF's status, and errno
} cs_netcdf_output;

extern const cs_attribute cs_latitude_attributes[], cs_longitude_attributes[];

bool cs_netcdf_has_failed(const cs_netcdf_output *out);
void cs_netcdf_note(cs_netcdf_output *out, int status);
bool cs_netcdf_check(const cs_netcdf_output *out, const char *path, cs_error *error);

// `attributes` end with {0}.
void cs_netcdf_put_texts(cs_netcdf_output *out, int variable, const cs_attribute *attributes);
// The global attributes that all of climseg's files have.
void cs_netcdf_put_identity(cs_netcdf_output *out, const char *format, int version);
// Names the values `first` to `first + count - 1` of a variable of bytes.
void cs_netcdf_put_flags(cs_netcdf_output *out, int variable, int first, int count,
                         const char *(*meaning)(int));

// Returns the variable, and the new dimension in `dimension`. Without `attributes` it has no variable.
int cs_netcdf_define_axis(cs_netcdf_output *out, const char *name, size_t size, int type,
                          const cs_attribute *attributes, int *dimension);
// An axis whose values are such flags. Returns the dimension.
int cs_netcdf_define_kinds(cs_netcdf_output *out, const char *name, int first, int count,
                           const char *(*meaning)(int));

#endif
