// 2 x 2 max pooling and its gradient.
#ifndef CS_GPU_KERNELS_POOL_H
#define CS_GPU_KERNELS_POOL_H

#include "gpu/kernels/values.h"

typedef struct {
    int sample, row, column, channel;
} cs_vector_position;

// Of the `index`th vector of an array that holds one tensor.
CS_DEVICE cs_vector_position cs_position_in(const cs_view *view, size_t index) {
    uint32_t vectors = view->channels / CS_LANES, row_vectors = view->columns * vectors;
    uint32_t line = (uint32_t)(index / row_vectors), rest = (uint32_t)(index - (size_t)line * row_vectors);
    cs_vector_position at = {(int)line / view->rows, view->first_row + (int)line % view->rows,
                             (int)(rest / vectors), (int)(rest % vectors) * CS_LANES};
    return at;
}

CS_DEVICE size_t cs_vectors_in(const cs_view *view, int samples) {
    return (size_t)samples * view->rows * view->columns * (view->channels / CS_LANES);
}

// The largest values under a pooled pixel, and which corner (in row order) first has them. A window that
// this band does not store gives 0.
CS_DEVICE cs_vector cs_window_maximum(const cs_pool_arguments *pool, cs_vector_position pooled, int *corners,
                                      cs_dtype dtype) {
    cs_vector largest = cs_vector_of(0);
    CS_EACH_LANE(lane) {
        corners[lane] = CS_NONE;
    }
    CS_UNROLL
    for (int corner = 0; corner < 4; corner++) {
        int row = 2 * pooled.row + corner / 2, column = 2 * pooled.column + corner % 2;
        if (!cs_view_has_row(&pool->input, row) || column >= pool->width)
            continue;
        size_t pixel = cs_view_pixel(&pool->input, pooled.sample, row, column, pool->width);
        cs_vector value = cs_load(pool->input.data, pixel + pooled.channel, dtype);
        CS_EACH_LANE(lane) {
            if (corners[lane] == CS_NONE || value.lanes[lane] > largest.lanes[lane]) {
                largest.lanes[lane] = value.lanes[lane];
                corners[lane] = corner;
            }
        }
    }
    return largest;
}

CS_DEVICE void cs_kernel_pool(const cs_pool_arguments *pool, cs_block block, cs_dtype dtype) {
    CS_EACH_THREAD(thread) {
        CS_EACH_INDEX(index, cs_vectors_in(&pool->pooled, pool->samples), block, thread) {
            int corners[CS_LANES];
            cs_vector largest = cs_window_maximum(pool, cs_position_in(&pool->pooled, index), corners, dtype);
            cs_put(pool->pooled.data, index * CS_LANES, cs_pack(largest, dtype), dtype);
        }
    }
}

CS_DEVICE cs_vector cs_pool_gradient_at(const cs_pool_arguments *pool, cs_vector_position at,
                                        cs_dtype dtype) {
    cs_vector_position pooled = {at.sample, at.row / 2, at.column / 2, at.channel};
    if (!cs_view_has_row(&pool->pooled, pooled.row))
        return cs_vector_of(0);
    int corners[CS_LANES];
    cs_window_maximum(pool, pooled, corners, dtype);
    size_t pixel = cs_view_pixel(&pool->pooled, at.sample, pooled.row, pooled.column, pool->pooled.columns);
    cs_vector gradient = cs_load(pool->pooled.data, pixel + at.channel, dtype);
    CS_EACH_LANE(lane) {
        if (corners[lane] != at.row % 2 * 2 + at.column % 2)
            gradient.lanes[lane] = 0;
    }
    return gradient;
}

CS_DEVICE void cs_kernel_pool_gradient(const cs_pool_arguments *pool, cs_block block, cs_dtype dtype) {
    CS_EACH_THREAD(thread) {
        CS_EACH_INDEX(index, cs_vectors_in(&pool->gradient, pool->samples), block, thread) {
            cs_vector gradient = cs_pool_gradient_at(pool, cs_position_in(&pool->gradient, index), dtype);
            cs_put(pool->gradient.data, index * CS_LANES, cs_pack(gradient, dtype), dtype);
        }
    }
}

#endif
