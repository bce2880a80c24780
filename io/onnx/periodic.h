// ONNX has no transposed convolution whose columns wrap round. These recognise the ways to spell one out:
// climseg cuts the result into laps and sums them, and PyTorch's index_add scatters what hangs over the edge.
#ifndef CS_IO_ONNX_PERIODIC_H
#define CS_IO_ONNX_PERIODIC_H

#include "io/onnx/translation.h"

// Whether a Reshape to `dims` cuts the columns of a transposed convolution into laps. If so, it does it.
bool cs_coil_into_laps(const cs_translation *t, cs_flow *flow, int rank, const cs_length *dims);

cs_translate cs_translate_reduce_sum, cs_translate_scatter;

// An Add whose second input is what a scatter onto zeros has left.
cs_translate cs_translate_coiled_add;

#endif
