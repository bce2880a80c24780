// The times that a file's steps are valid for: CF numbers, texts, or a forecast's start and lead time.
#ifndef CS_IO_LAYOUT_CF_TIME_H
#define CS_IO_LAYOUT_CF_TIME_H

#include "core/geo/calendar.h"
#include "io/format/header.h"

// Whether a variable holds the lead times of a forecast.
bool cs_cf_is_lead_time(const cs_header *file, int variable);

// Fills the times of the steps along `steps` and, within each, along `leads`. Either may be NULL, which
// counts as one entry. Times that the file lacks stay unknown. `source` gets the variable that has the
// valid times, or -1.
bool cs_cf_read_times(const cs_header *file, const cs_dimension *steps, const cs_dimension *leads,
                      cs_time *times, int *source, cs_error *error);

#endif
