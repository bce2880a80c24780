// One convolution, as the plan asks cuDNN for it. Only the best-trodden kind occurs: packed NHWC arrays,
// channels in multiples of 8, and equal padding on both sides.
#ifndef CS_GPU_PLAN_CONVOLUTION_H
#define CS_GPU_PLAN_CONVOLUTION_H

#include "core/net/node.h"
#include "core/net/objective.h"

// Named after the array that is written.
typedef enum { CS_WRITE_OUTPUT, CS_WRITE_INPUT, CS_WRITE_FILTER } cs_direction;

typedef struct {
    int kernel, stride, dilation, padding;
} cs_filter_axis;

// output[n,r,c,k] = sum of input[n, r stride + a dilation - padding, the same for c and b, i]
// filter[k,a,b,i], with i in k's group. The other two directions are its gradients.
typedef struct {
    cs_direction direction;
    cs_dtype dtype;
    int samples, rows, columns, in_channels; // of the input
    int out_channels, groups;
    cs_filter_axis axes[CS_AXES];
    int accumulates; // adds to the result; only a filter's gradient does
} cs_convolution;

typedef struct {
    void *input, *filter, *output;
} cs_convolution_data;

static inline int cs_filtered_size(int size, const cs_filter_axis *axis) {
    return (size + 2 * axis->padding - axis->dilation * (axis->kernel - 1) - 1) / axis->stride + 1;
}

static inline int cs_convolution_out_rows(const cs_convolution *shape) {
    return cs_filtered_size(shape->rows, &shape->axes[CS_ROWS]);
}

static inline int cs_convolution_out_columns(const cs_convolution *shape) {
    return cs_filtered_size(shape->columns, &shape->axes[CS_COLUMNS]);
}

#endif
