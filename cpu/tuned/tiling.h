// How the own kernels cut up a stage: by rule, never by timing, so that a run repeats bit for bit.
//
// Positions are taken in tiles: 4 x 4 or 6 x 6 for Winograd's method, single pixels for a 1 x 1 filter. A
// tile is transformed into `points` values a channel, and for each point the convolution is one matrix
// product. A team of threads takes a group of target planes. Each member sweeps its own share of the tiles, a
// batch at a time, and then small spare shares as long as any are left, so that a slow core holds nobody up.
// Every share sums its own filter gradient, so the result does not depend on who took it.
//
// Under a dilated filter the positions fall into subgrids that never meet, and each is tiled on its own.
// Under a stride of 2 a tile has 3 x 3 positions, and several of its points share a transformed filter.
#ifndef CS_CPU_TUNED_TILING_H
#define CS_CPU_TUNED_TILING_H

#include "cpu/tuned/stage.h"

enum { CS_STRIDED_TILE = 3, CS_TILE = 4, CS_LARGE_TILE = 6, CS_MOST_SLICE_PLANES = 64 };

typedef struct {
    int side, points; // a tile's positions along each axis; its transformed values
    int filter_points;
    int first_row, tile_columns;
    int64_t subgrid_tiles, tiles;
    int batch; // tiles
    bool reads_in_place;
    int groups, group_planes;
    int team, shares;              // the members' own shares come first
    int64_t own_tiles, spare_size; // in all the own shares; in each spare one

    // Matrices of (point, tile, channel), in floats.
    size_t source_tile_step, source_point_step, target_tile_step, target_point_step;
    // Filters and their gradient, in floats: from one point to the next, and in all.
    size_t filter_point_step, filter_floats;
    // The parts of a thread's scratch memory, and its size, in floats.
    size_t filters, sources, targets, filter_gradients, scratch;
} cs_tiling;

static inline bool cs_tiling_supports(int kernel) {
    return kernel == 1 || kernel == 3 || kernel == 5;
}

// A tile's points along each axis, and those of them that have a filter of their own.
static inline int cs_tile_span(int kernel, int tile, cs_grid_ratio ratio) {
    return ratio == CS_SAME_GRID ? tile + kernel - 1 : 2 * tile + 1;
}

static inline int cs_filter_span(int kernel, int tile, cs_grid_ratio ratio) {
    return ratio == CS_SAME_GRID ? tile + kernel - 1 : tile + 2;
}

// Large tiles take a fifth fewer multiplications, but a small map does not repay the transform of their
// filters.
static inline int cs_tile_side(int kernel, int rows, int columns) {
    return kernel == 3 && (int64_t)rows * columns >= 10000 ? CS_LARGE_TILE : CS_TILE;
}

// Along one axis of a subgrid.
static inline int cs_tiles_along(int positions, int dilation, int side) {
    return CS_CEIL_DIV(positions, dilation * side);
}

// The source planes to take in one sweep. Deeper filters would not stay in the cache.
int cs_slice_planes(const cs_stage *stage);

// The part of a stage that reads `count` source planes from `first`. `planes` has room for all of the
// stage's.
cs_stage cs_slice_of(const cs_stage *stage, int first, int count, cs_stage_plane *planes);

cs_tiling cs_tiling_of(const cs_stage *stage, int threads, int chunk_planes);

// Also of the share after the last, where the tiles end.
static inline int64_t cs_share_start(const cs_tiling *tiling, int share) {
    return share < tiling->team ? tiling->own_tiles * share / tiling->team
                                : tiling->own_tiles + (share - tiling->team) * tiling->spare_size;
}

// Where a share's filter gradient lies in the team's scratch memory, whose members are `member_step` apart.
static inline size_t cs_share_gradient(const cs_tiling *tiling, int share, size_t member_step) {
    return share % tiling->team * member_step + tiling->filter_gradients +
           share / tiling->team * tiling->filter_floats;
}

#endif
