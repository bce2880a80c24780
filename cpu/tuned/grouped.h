// Convolutions in groups, done directly: a group is too thin for a matrix product.
#ifndef CS_CPU_TUNED_GROUPED_H
#define CS_CPU_TUNED_GROUPED_H

#include "cpu/tuned/vector_kernels.h"

// The scratch memory that these need, on so many threads.
size_t cs_grouped_scratch_bytes(const cs_host *host, const cs_op *op, int threads);

// As cs_host_kernels' forward and backward, without the activation.
void cs_grouped_forward(const cs_host *host, const cs_op *op, const cs_vector_kernels *kernels,
                        float *scratch, int threads);
void cs_grouped_backward(cs_host *host, const cs_op *op, const cs_vector_kernels *kernels, float *scratch,
                         int threads);

#endif
