#include "src/inference/tiles.h"

#include "core/base/memory.h"
#include "core/base/numeric.h"

#include <stdlib.h>

// What an operation makes of the footprint of its inputs, where `stride` is that of one tensor.
static cs_footprint through(const cs_op *op, cs_footprint input) {
    switch (op->kind) {
    case CS_OP_CONVOLUTION:
        return (cs_footprint){input.stride * op->stride, input.reach + op->kernel / 2 * input.stride};
    case CS_OP_TRANSPOSED:
        return (cs_footprint){input.stride / 2, input.reach + (op->kernel - 1) * (input.stride / 2)};
    case CS_OP_MAX_POOL:
        return (cs_footprint){input.stride * 2, input.reach + input.stride};
    case CS_OP_HALO:
        break;
    }
    return input;
}

cs_footprint cs_graph_footprint(const cs_graph *graph) {
    cs_footprint *tensors = cs_alloc(graph->tensor_count, sizeof *tensors), whole = {.stride = 1};
    tensors[graph->input] = whole;
    for (const cs_op *op = graph->ops; op < graph->ops + graph->op_count; op++) {
        cs_footprint stack = tensors[op->stack[0]];
        for (int i = 0; i < op->inputs + op->outputs; i++) {
            if (i >= op->inputs)
                tensors[op->stack[i]] = through(op, stack);
            stack.reach = CS_MAX(stack.reach, tensors[op->stack[i]].reach);
            whole.stride = CS_MAX(whole.stride, tensors[op->stack[i]].stride);
        }
    }
    whole.reach = tensors[graph->logits].reach;
    free(tensors);
    return whole;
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
