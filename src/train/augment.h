// Augmentation, on the reader threads. It is a function of the epoch's key, the sample and the position, so a
// band gets exactly its rows of the whole augmented sample.
#ifndef CS_TRAIN_AUGMENT_H
#define CS_TRAIN_AUGMENT_H

#include "src/train/warp.h"

typedef struct {
    bool roll, mirror;
    cs_warp warp;
    double gain, noise;          // the largest change of a factor of 1; a deviation in normalised units
    int height, width;           // of the data
    int crop_height, crop_width; // of the result; the data's size for no crop
    bool wraps;                  // the grid goes round the globe
    int first_row, rows;         // this rank's band of the result
    const cs_channels *channels;
    uint64_t key; // of seed and epoch
} cs_augmentation;

// The rows of the data that go into a band, at most.
int cs_augmentation_rows_read(const cs_augmentation *self);

// The hooks borrow `augmentation`. The prefetcher must be set to bands of cs_augmentation_rows_read().
cs_prefetch_hooks cs_augmentation_hooks(cs_augmentation *augmentation);

#endif
