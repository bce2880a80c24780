// The time steps round a sample, for a dataset that was opened with a `window`. Nothing here is collective,
// and all but the first call also serve a dataset without one.
#ifndef CS_IO_SAMPLE_WINDOW_H
#define CS_IO_SAMPLE_WINDOW_H

#include "core/networks/sizes.h"
#include "io/sample/dataset.h"

// For cs_dataset_open: finds the series, and adds a line to `matches`.
bool cs_dataset_link_steps(cs_dataset *dataset, cs_error *error);

// Fills `steps` with the dataset's `window` samples, in time order. Past an end or a gap the last repeats.
void cs_dataset_window(const cs_dataset *dataset, int64_t sample, int64_t steps[CS_MAX_WINDOW]);

// Puts samples whose windows overlap next to each other.
void cs_order_for_windows(const cs_dataset *dataset, int64_t *samples, int64_t count);
// The same, for `groups` that take the samples in turn: each then gets one stretch of that order.
void cs_deal_for_windows(const cs_dataset *dataset, int64_t *samples, int64_t count, int64_t groups);

// Mixes into `key` what else decides the windows of a file's samples: their spacing, and steps of other
// files.
uint64_t cs_key_with_windows(const cs_dataset *dataset, int64_t file, uint64_t key);

#endif
