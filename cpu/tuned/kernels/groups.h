// One row of a grouped filter, between one input row and one output row.
#ifndef CS_CPU_TUNED_KERNELS_GROUPS_H
#define CS_CPU_TUNED_KERNELS_GROUPS_H

#include "cpu/tuned/kernels/vector.h"

// Both flags are constants. Offsets are those of the pixels and of the tap.
CS_INLINE void join_pixels(bool depthwise, bool backward, const cs_grouped_rows *rows, size_t in, size_t out,
                           size_t tap) {
    const float *x = rows->input.data + in, *w = rows->filter + tap;
    float *y = rows->output.data + out;
    float *dx = backward ? rows->input_gradient + in : NULL,
          *dw = backward ? rows->filter_gradient + tap : NULL;
    const int stride = rows->output.stride;
    for (int c = 0; depthwise && c < stride; c += LANES)
        if (backward) {
            store(dx + c, load(dx + c) + load(w + c) * load(y + c));
            store(dw + c, load(dw + c) + load(x + c) * load(y + c));
        } else {
            store(y + c, load(y + c) + load(w + c) * load(x + c));
        }
    if (depthwise)
        return;
    const int depth = rows->input.channels / rows->groups, breadth = rows->output.channels / rows->groups;
    for (int i = 0; i < rows->input.channels; i++) {
        const int first = i / depth * breadth;
        const size_t line = (size_t)(i % depth) * stride;
        float sum = 0;
#pragma omp simd reduction(+ : sum)
        for (int o = first; o < first + breadth; o++)
            if (backward) {
                sum += w[line + o] * y[o];
                dw[line + o] += x[i] * y[o];
            } else {
                y[o] += w[line + o] * x[i];
            }
        if (backward)
            dx[i] += sum;
    }
}

CS_INLINE void join_rows(bool depthwise, bool backward, const cs_grouped_rows *rows) {
    const cs_axis axis = rows->axis;
    const int width = rows->input.width;
    const size_t tap_floats = (size_t)(rows->input.channels / rows->groups) * rows->output.stride;
    for (int column = 0; column < rows->output.width; column++)
        for (int tap = 0, read = column * axis.stride - axis.before; tap < axis.kernel;
             tap++, read += axis.dilation) {
            const int at = read >= 0 && read < width ? read : axis.wraps ? cs_wrap(read, width) : -1;
            if (at >= 0)
                join_pixels(depthwise, backward, rows, (size_t)at * rows->input.stride,
                            (size_t)column * rows->output.stride, tap * tap_floats);
        }
}

static void convolve_groups(const cs_grouped_rows *rows) {
    const bool depthwise = rows->input.channels == rows->groups && rows->output.channels == rows->groups;
    if (depthwise && rows->input_gradient)
        join_rows(true, true, rows);
    else if (depthwise)
        join_rows(true, false, rows);
    else if (rows->input_gradient)
        join_rows(false, true, rows);
    else
        join_rows(false, false, rows);
}

#endif
