// ONNX's operators on constants: the arithmetic on shapes and weights that exporters leave in a graph.
#ifndef CS_IO_ONNX_FOLD_H
#define CS_IO_ONNX_FOLD_H

#include "io/onnx/call.h"

enum { CS_MOST_COMPUTED = 1 << 25 }; // values, in one graph

typedef bool cs_fold(const cs_call *call, cs_array *result);

cs_fold cs_fold_constant, cs_fold_identity, cs_fold_cast, cs_fold_shape, cs_fold_filled, cs_fold_range;
cs_fold cs_fold_reshape, cs_fold_flatten, cs_fold_squeeze, cs_fold_unsqueeze, cs_fold_transpose,
    cs_fold_expand;
cs_fold cs_fold_slice, cs_fold_gather, cs_fold_concat;
// The node's operator says which arithmetic.
cs_fold cs_fold_elementwise;

// Gives `array`, whose rank and dims are set, room for its values. NULL beyond the limit on their number.
double *cs_fold_allocate(const cs_call *call, cs_array *array);

// What a Slice takes of each axis.
typedef struct {
    int64_t first, count, step;
} cs_slice;

bool cs_fold_slices(const cs_call *call, cs_slice slices[CS_ONNX_RANK]);
// Axis i of a Transpose's result is axis order[i] of its input.
bool cs_fold_order(const cs_call *call, int order[CS_ONNX_RANK]);

#endif
