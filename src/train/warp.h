// Smooth random distortions of a sample, which turn a few labelled dates into many plausible ones.
// Each is a function of a key and the position in the whole sample.
#ifndef CS_TRAIN_WARP_H
#define CS_TRAIN_WARP_H

#include "io/sample/prefetch.h"

// Three motions that add up. Each number is the furthest that its motion moves a point.
typedef struct {
    int rows, columns; // broad bends
    int ripple;        // short ones, along both axes
    int shear;         // whole rows slide, the more the further they are from the middle one
} cs_warp;

static inline int cs_warp_row_reach(cs_warp warp) {
    return warp.rows + warp.ripple;
}

static inline int cs_warp_column_reach(cs_warp warp) {
    return warp.columns + warp.ripple + warp.shear;
}

// Leaves rows first_row .. first_row + rows of the bent sample in `item`, which must hold the row reach more
// on each side, as far as the sample has them. The column reach must be under the width. What comes from
// beyond the grid is unlabelled, unless it `wraps` round the globe. Channels from the grid stay where they
// are. `scratch` has room for the item's fields.
void cs_warp_item(cs_warp warp, bool wraps, uint64_t key, const cs_channels *channels, int first_row,
                  int rows, cs_item *item, float *scratch);

// Multiplies each field by its own smooth factor within 1 +- gain.
void cs_vary_gain(double gain, uint64_t key, const cs_channels *channels, cs_item *item);

#endif
