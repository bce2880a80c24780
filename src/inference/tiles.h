// Cutting a grid into equal, overlapping tiles on which a network gives what it gives on the whole.
//
// A tile starts at a multiple of the network's stride, and its size differs from the grid's by a multiple, so
// every level sees the pixels, and the far edge, that it sees in the whole.
#ifndef CS_INFERENCE_TILES_H
#define CS_INFERENCE_TILES_H

#include "core/net/graph.h"

typedef struct {
    int stride; // the fewest input pixels that make a whole number of pixels of every tensor
    int reach;  // no input further away than this affects an output
} cs_footprint;

cs_footprint cs_graph_footprint(const cs_graph *graph);

// One axis of the grid.
typedef struct {
    int size, tile, overlap, stride;
    bool periodic;
} cs_tile_axis;

// A tile's place on one axis. Its pixel i, for i in 0..tile-1, is the grid's (start + i) % size, and lies at
// (i + shift) % tile in the network's input: that puts a periodic grid's seam on the tile's own.
typedef struct {
    int start, shift;
    int keep_from, keep_to; // the values of i whose results count
} cs_tile_span;

// Tiles of about `tile` pixels that discard `overlap` pixels at each cut. Both are adjusted to the stride,
// and the tile grows if it would keep nothing.
cs_tile_axis cs_tile_axis_make(int size, int tile, int overlap, int stride, bool periodic);

// Steps `span`, which starts zeroed, to the next tile; false after the last. Each pixel is kept exactly once.
bool cs_tile_axis_next(const cs_tile_axis *tiling, cs_tile_span *span);

#endif
