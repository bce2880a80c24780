// Smooth random distortions of a sample, which turn a few labelled dates into many plausible ones.
// Each is a function of a key and the position in the whole sample.
#ifndef CS_TRAIN_WARP_H
#define CS_TRAIN_WARP_H

#include "io/sample/prefetch.h"

typedef struct {
    int rows, columns; // the furthest that a point moves
    bool wraps;        // the grid goes round the globe
} cs_warp;

// Leaves rows first_row .. first_row + rows of the bent sample in `item`, which must hold warp.rows more on
// each side, as far as the sample has them. What comes from beyond the grid is unlabelled. Channels from
// the grid stay where they are. `scratch` has room for the item's fields.
void cs_warp_item(cs_warp warp, uint64_t key, const cs_channels *channels, int first_row, int rows,
                  cs_item *item, float *scratch);

// Multiplies each field by its own smooth factor within 1 +- gain.
void cs_vary_gain(double gain, uint64_t key, const cs_channels *channels, cs_item *item);

#endif
