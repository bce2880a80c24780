// A dataset whose files must all be on the grid of the first mask.
#ifndef CS_EVENTS_SERIES_H
#define CS_EVENTS_SERIES_H

#include "io/sample/dataset.h"

typedef struct {
    cs_dataset *dataset;
    const cs_dataset *masks;
    int64_t checked_file; // -1 at first
    bool regridded;       // so any grid will do
} cs_gridded_series;

// Fails if the sample is on another grid, as reading it would.
bool cs_gridded_series_check(cs_gridded_series *series, int64_t sample, cs_error *error);
bool cs_gridded_series_read(cs_gridded_series *series, int64_t sample, cs_request request, cs_error *error);

#endif
