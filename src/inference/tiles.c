#include "src/inference/tiles.h"

#include "core/base/numeric.h"

#include <math.h>

cs_footprint cs_graph_footprint(const cs_graph *graph) {
    int stride = 1;
    for (const cs_tensor *tensor = graph->tensors; tensor < graph->tensors + graph->tensor_count; tensor++)
        for (int axis = 0; axis < CS_AXES; axis++)
            for (const int before = stride;
                 stride <= CS_MAX_GRID_SIDE && fabs(remainder(stride, tensor->step[axis])) > 1e-9;)
                stride += before;
    return (cs_footprint){stride, (int)ceil(fmin(graph->tensors[graph->logits].reach, CS_MAX_GRID_SIDE))};
}

cs_tile_axis cs_tile_axis_make(int size, int tile, int overlap, int stride, bool periodic) {
    overlap = CS_ROUND_UP(overlap, stride);
    tile = CS_MAX(tile, 2 * overlap + stride);
    tile = tile < size ? size - (size - tile) / stride * stride : size;
    return (cs_tile_axis){size, tile, tile < size ? overlap : 0, stride, periodic};
}

bool cs_tile_axis_next(const cs_tile_axis *tiling, cs_tile_span *span) {
    int size = tiling->size, tile = tiling->tile, overlap = tiling->overlap;
    // On a ring every tile has two cuts, so the kept pixels run from `overlap` once round.
    int first = tiling->periodic ? overlap : 0, end = first + size;
    int from = span->keep_to ? span->start + span->keep_to : first;
    if (from >= end)
        return false;
    int start = CS_MAX(from - overlap, 0) / tiling->stride * tiling->stride;
    if (!tiling->periodic)
        start = CS_MIN(start, size - tile);
    bool at_edge = !tiling->periodic && start + tile == size;
    *span = (cs_tile_span){
        .start = start,
        .shift = CS_MAX(start + tile - size, 0),
        .keep_from = from - start,
        .keep_to = at_edge ? tile : CS_MIN(tile - overlap, end - start),
    };
    return true;
}
