// Rows of samples as a model wants them: its channels, on its spacing. Nothing here is collective.
#ifndef CS_INFERENCE_FEED_H
#define CS_INFERENCE_FEED_H

#include "io/sample/prefetch.h"
#include "io/sample/survey.h"

typedef struct {
    cs_dataset *dataset;          // owned
    const cs_data_profile *model; // borrowed
    bool regrid;

    // Of the current sample: its file's grid, and the one that the network runs on.
    cs_grid file_grid, grid;
    bool regridded;
    int64_t sample, missing; // `missing` counts values, over all samples

    // Private.
    int64_t file;
    cs_prefetcher *prefetcher;
    cs_item *item;
    int first_row, rows;
    const float *values;
    float *read, *moved;
} cs_feed;

// Reads these whole samples ahead. They must then be selected in this order.
bool cs_feed_read_ahead(cs_feed *feed, const int64_t *samples, int64_t count, int threads, cs_error *error);
void cs_feed_stop_reading_ahead(cs_feed *feed);

bool cs_feed_select(cs_feed *feed, int64_t sample, cs_error *error);

// Physical values of these rows of `grid`; channel c starts at c x *stride. They last until the next call.
// Unless it reads ahead, it reads no other rows than it needs. NULL on failure.
const float *cs_feed_rows(cs_feed *feed, int first_row, int rows, size_t *stride, cs_error *error);

// Safe on a zeroed feed.
void cs_feed_close(cs_feed *feed);

#endif
