// The times that a NetCDF file's steps are valid for: CF numbers, texts, or a forecast's start and lead time.
#ifndef CS_IO_LAYOUT_CF_TIME_H
#define CS_IO_LAYOUT_CF_TIME_H

#include "core/geo/calendar.h"
#include "io/layout/netcdf_file.h"

// Whether a variable holds the lead times of a forecast.
bool cs_cf_is_lead_time(const cs_netcdf_file *file, int variable);

// Fills the times of the steps along `steps` and, within each, along `leads`. Either may be NULL, which
// counts as one entry. Times that the file lacks stay unknown.
bool cs_cf_read_times(const cs_netcdf_file *file, const cs_netcdf_axis *steps, const cs_netcdf_axis *leads,
                      cs_time *times, cs_error *error);

#endif
