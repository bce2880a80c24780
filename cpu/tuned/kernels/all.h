// The vector kernels' source. Define LANES (floats in a register) and PRODUCT_ROWS (rows of a matrix
// product whose sums fit in registers), include this once, and fill a table with VECTOR_KERNELS.
#ifndef CS_CPU_TUNED_KERNELS_ALL_H
#define CS_CPU_TUNED_KERNELS_ALL_H

#include "cpu/tuned/kernels/depthwise.h"
#include "cpu/tuned/kernels/groups.h"
#include "cpu/tuned/kernels/loss.h"
#include "cpu/tuned/kernels/primitives.h"
#include "cpu/tuned/kernels/sweep.h"

#define VECTOR_KERNELS(name)                                                                                 \
    {                                                                                                        \
        name, CHUNK_PLANES, {sum_row, map_row, correlate_row, map_gradient_row, add_terms}, sweep,           \
            add_filter_gradient, read_row, write_row_for_all, convolve_groups, convolve_depthwise,           \
            compute_row, measure, loss_gradient, probabilities                                               \
    }

#endif
