// The times of a NetCDF file's steps: CF numbers, or texts.
#ifndef CS_IO_LAYOUT_CF_TIME_H
#define CS_IO_LAYOUT_CF_TIME_H

#include "core/geo/calendar.h"
#include "io/layout/netcdf_file.h"

// Fills the times of the steps along `axis`, or with NULL the one time of the file. Those it lacks stay
// unknown.
bool cs_cf_read_times(const cs_netcdf_file *file, const cs_netcdf_axis *axis, cs_time *times,
                      cs_error *error);

#endif
