// Which samples follow each other in time. A series has one run, one size of grid and one calendar.
#ifndef CS_IO_SAMPLE_SERIES_H
#define CS_IO_SAMPLE_SERIES_H

#include "io/archive/entries.h"

// Of one sample.
typedef struct {
    int64_t before, after; // samples; itself at an end or a gap
    int64_t place;         // among all samples, by series and then by time
} cs_step_links;

typedef struct {
    int64_t seconds;      // from a step to the next; 0 if no series has two
    cs_step_links *links; // by sample; released with free()
} cs_series;

// Links steps that are `seconds` apart. If that is 0, or links none, it takes the commonest distance between
// successive steps. Every sample must have a time.
cs_series cs_find_series(const cs_data_file *files, int64_t file_count, const cs_sample *samples,
                         int64_t count, int64_t seconds);

#endif
