// Depthwise filters of 3 x 3 with the usual padding, which nearly all real ones are. grouped.h takes the
// others.
#ifndef CS_CPU_TUNED_DEPTHWISE_H
#define CS_CPU_TUNED_DEPTHWISE_H

#include "cpu/tuned/vector_kernels.h"

bool cs_is_usual_depthwise(const cs_graph *graph, const cs_op *op);

size_t cs_depthwise_scratch_bytes(const cs_host *host, const cs_op *op, int threads);
void cs_depthwise_forward(const cs_host *host, const cs_op *op, const cs_vector_kernels *kernels,
                          float *scratch, int threads);
void cs_depthwise_backward(cs_host *host, const cs_op *op, const cs_vector_kernels *kernels, float *scratch,
                           int threads);

#endif
