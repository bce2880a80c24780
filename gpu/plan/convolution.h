// One convolution, as the plan asks cuDNN for it. Only the best-trodden kind occurs: packed NHWC arrays,
// channels in multiples of 8, and equal padding on both sides.
#ifndef CS_GPU_PLAN_CONVOLUTION_H
#define CS_GPU_PLAN_CONVOLUTION_H

#include "core/net/objective.h"

// Named after the array that is written.
typedef enum { CS_WRITE_OUTPUT, CS_WRITE_INPUT, CS_WRITE_FILTER } cs_direction;

// output[n,r,c,k] = sum of input[n, r stride + a - pad_rows, c stride + b - pad_columns, i] filter[k,a,b,i].
// The other two directions are its gradients.
typedef struct {
    cs_direction direction;
    cs_dtype dtype;
    int samples, rows, columns, in_channels; // of the input
    int out_channels, kernel, stride, pad_rows, pad_columns;
    int accumulates; // adds to the result; only a filter's gradient does
} cs_convolution;

typedef struct {
    void *input, *filter, *output;
} cs_convolution_data;

static inline int cs_convolution_out_rows(const cs_convolution *shape) {
    return (shape->rows + 2 * shape->pad_rows - shape->kernel) / shape->stride + 1;
}

static inline int cs_convolution_out_columns(const cs_convolution *shape) {
    return (shape->columns + 2 * shape->pad_columns - shape->kernel) / shape->stride + 1;
}

#endif
