// One file of samples, in whichever layout. Nothing here is collective.
//
// A layout is a function that fills a cs_source with a grid, times, and a cs_plane for each channel and for
// the labels; cs_source_open chooses among them, and all reading is then the same.
#ifndef CS_IO_LAYOUT_SOURCE_H
#define CS_IO_LAYOUT_SOURCE_H

#include "io/field/request.h"
#include "io/layout/contents.h"

// `channels` and `reading` may be NULL. Returns NULL on failure, with the path in the message.
cs_source *cs_source_open(const char *path, const cs_channels *channels, const cs_reading *reading,
                          cs_source_detail detail, cs_error *error);
// Takes NULL.
void cs_source_close(cs_source *source);

// Gives it a cache in the place of its own, whose size knows nothing of the ranks. Call it before the first
// read.
void cs_source_borrow_cache(cs_source *source, cs_chunk_cache *cache);

// "PATH", or "PATH[STEP]" in a file of several steps. The caller frees it.
char *cs_source_sample_path(const cs_source *source, int step);

// Absurd values are an error, and the first unlikely one draws a warning. Any number of threads may read from
// one source.
bool cs_source_read(const cs_source *source, int step, int classes, cs_request *request, cs_error *error);

// One channel, or one level of a column, and where its band goes.
typedef struct {
    int channel, level;
    float *values;
    cs_scaling scaling;
    int planes; // in the sample that it is written to, if that is more than are read now; else 0
} cs_wanted_field;

// The same for up to CS_MAX_CHANNELS of those, in the place of the request's fields and normalisation.
bool cs_source_read_some(const cs_source *source, int step, const cs_wanted_field *wanted, int count,
                         int classes, cs_request *request, cs_error *error);
// The seconds over which a channel is a sum at this step, or 0.
double cs_source_summed_seconds(const cs_source *source, int channel, int step);

// The min and max that the file states for this step; false if it states none.
bool cs_source_stated_range(const cs_source *source, int step, cs_normalization *range);
// Widens the range of the channels that come from the grid.
void cs_source_range_of_grid(const cs_source *source, cs_normalization *range);

#endif
