// How the own kernels cut up a stage: by rule, never by timing, so that a run repeats bit for bit.
//
// Positions are taken in tiles: 4 x 4 for Winograd's method, single pixels for a 1 x 1 filter. A tile is
// transformed into `points` values a channel, and for each point the convolution is one matrix product.
// A thread takes a group of target planes and a share of the tiles, a batch at a time.
#ifndef CS_CPU_TILING_H
#define CS_CPU_TILING_H

#include "cpu/stage.h"

enum {
    CS_TILE = 4,
    CS_CHUNK_PLANES = 3, // target planes multiplied before they are transformed back
};

typedef struct {
    int side, points; // a tile's positions along each axis; its transformed values
    int first_row, tile_columns;
    int64_t tiles;
    int batch; // tiles
    int groups, group_planes, shares;

    // Matrices of (point, tile, channel), in floats.
    size_t source_tile_step, source_point_step, target_tile_step, target_point_step;
    // Filters and their gradient, in floats from one point to the next.
    size_t filter_point_step;
    // The parts of a thread's scratch memory, and its size, in floats.
    size_t filters, filter_gradient, sources, targets, scratch;
} cs_tiling;

static inline bool cs_tiling_supports(int kernel) {
    return kernel == 1 || kernel == 3 || kernel == 5;
}

cs_tiling cs_tiling_of(const cs_stage *stage, int threads);

#endif
