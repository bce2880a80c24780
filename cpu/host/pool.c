// 2 x 2 max pooling.
#include "cpu/host/parts.h"

// The input pixels under one output pixel, as offsets in row order. At an edge the first stands in for the
// missing ones, and so never loses to them. False if this band stores none.
static bool window_of(const cs_host *host, const cs_op *op, const cs_image *input, int row, int column,
                      size_t offsets[4]) {
    const cs_tensor *tensors = host->graph->tensors;
    int top = 2 * (tensors[op->stack[1]].first_row + row) - tensors[op->stack[0]].first_row;
    if (top < 0 || top >= input->rows)
        return false;
    size_t right = 2 * column + 1 < input->width ? input->stride : 0;
    size_t down = top + 1 < input->rows ? (size_t)input->width * input->stride : 0;
    offsets[0] = ((size_t)top * input->width + 2 * (size_t)column) * input->stride;
    offsets[1] = offsets[0] + right;
    offsets[2] = offsets[0] + down;
    offsets[3] = offsets[0] + down + right;
    return true;
}

static inline float largest_of(const float *x, const size_t offsets[4]) {
    float top = CS_MAX(x[offsets[0]], x[offsets[1]]), bottom = CS_MAX(x[offsets[2]], x[offsets[3]]);
    return CS_MAX(top, bottom);
}

void cs_host_pool(cs_host *host, const cs_op *op) {
    cs_host_await_halo(host);
    for (int sample = 0; sample < host->samples; sample++) {
        cs_image input = cs_host_value(host, op->stack[0], sample),
                 output = cs_host_value(host, op->stack[1], sample);
#pragma omp parallel for
        for (int row = 0; row < output.rows; row++)
            for (int column = 0; column < output.width; column++) {
                size_t offsets[4] = {0}; // a row that this band cannot know takes any finite values
                window_of(host, op, &input, row, column, offsets);
                float *y = cs_pixel(&output, row, column);
#pragma omp simd
                for (int c = 0; c < output.stride; c++)
                    y[c] = largest_of(input.data + c, offsets);
            }
    }
}

void cs_host_pool_backward(cs_host *host, const cs_op *op) {
    if (!host->gradients[op->stack[0]])
        return;
    cs_host_begin_gradient(host, op->stack[0]);
    const bool gated = host->graph->tensors[op->stack[0]].activated;
    const float gate = gated ? cs_host_gate(host) : 1, floor = gated ? 0 : -INFINITY;
    for (int sample = 0; sample < host->samples; sample++) {
        cs_image input = cs_host_value(host, op->stack[0], sample);
        cs_image output = cs_host_gradient(host, op->stack[1], sample);
        float *gradient = cs_host_gradient(host, op->stack[0], sample).data;
#pragma omp parallel for
        for (int row = 0; row < output.rows; row++)
            for (int column = 0; column < output.width; column++) {
                size_t offsets[4];
                if (!window_of(host, op, &input, row, column, offsets))
                    continue;
                const float *d = cs_pixel(&output, row, column);
#pragma omp simd
                for (int c = 0; c < output.stride; c++) {
                    float largest = largest_of(input.data + c, offsets);
                    float left = gate * d[c] * (float)(largest > floor);
#pragma GCC unroll 4
                    for (int i = 0; i < 4; i++) {
                        float taken = left * (float)(input.data[offsets[i] + c] == largest);
                        gradient[offsets[i] + c] += taken;
                        left -= taken;
                    }
                }
            }
    }
}
