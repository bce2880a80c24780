// Reading and writing stored values, which kernels work on as float32.
#ifndef CS_GPU_KERNELS_VALUES_H
#define CS_GPU_KERNELS_VALUES_H

#include "gpu/kernels/portable.h"

#define CS_EACH_LANE(lane) CS_UNROLL for (int lane = 0; lane < CS_LANES; lane++) // NOLINT(bugprone-macro-*)

// Shares the indices below `end` among all threads of a launch.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define CS_EACH_INDEX(index, end, block, thread)                                                             \
    for (size_t index = (size_t)(block).x * CS_THREADS + (thread); index < (size_t)(end);                    \
         index += (size_t)(block).count * CS_THREADS)
// NOLINTEND(bugprone-macro-parentheses)

CS_DEVICE float cs_load_one(const void *data, size_t index, cs_dtype dtype) {
    return dtype == CS_FLOAT32 ? ((const float *)data)[index]
                               : cs_widen(((const uint16_t *)data)[index], dtype);
}

CS_DEVICE void cs_store_one(void *data, size_t index, float value, cs_dtype dtype) {
    if (dtype == CS_FLOAT32)
        ((float *)data)[index] = value;
    else
        ((uint16_t *)data)[index] = cs_narrow(value, dtype);
}

// CS_LANES neighbouring channels of one pixel.
typedef struct {
    float lanes[CS_LANES];
} cs_vector;

// The same as it lies in memory; 16-bit values fill the first quad.
typedef struct {
    cs_quad quads[2];
} cs_stored;

CS_DEVICE cs_vector cs_vector_of(float value) {
    cs_vector vector;
    CS_EACH_LANE(lane) {
        vector.lanes[lane] = value;
    }
    return vector;
}

CS_DEVICE cs_stored cs_stored_zeros(void) {
    cs_stored zeros = {{{0, 0, 0, 0}, {0, 0, 0, 0}}};
    return zeros;
}

// `index` counts values, and is a multiple of CS_LANES.
CS_DEVICE cs_stored cs_fetch(const void *data, size_t index, cs_dtype dtype) {
    const cs_quad *quads = (const cs_quad *)((const char *)data + index * cs_value_bytes(dtype));
    cs_stored stored = cs_stored_zeros();
    stored.quads[0] = quads[0];
    if (dtype == CS_FLOAT32)
        stored.quads[1] = quads[1];
    return stored;
}

CS_DEVICE cs_vector cs_unpack(cs_stored stored, cs_dtype dtype) {
    const cs_quad low = stored.quads[0], high = stored.quads[1];
    const uint32_t words[CS_LANES] = {low.x, low.y, low.z, low.w, high.x, high.y, high.z, high.w};
    cs_vector vector;
    CS_EACH_LANE(lane) {
        if (dtype == CS_FLOAT32)
            memcpy(&vector.lanes[lane], &words[lane], sizeof(float));
        else
            vector.lanes[lane] = cs_widen((uint16_t)(words[lane / 2] >> lane % 2 * 16), dtype);
    }
    return vector;
}

CS_DEVICE cs_stored cs_pack(cs_vector vector, cs_dtype dtype) {
    uint32_t words[CS_LANES] = {0};
    CS_EACH_LANE(lane) {
        if (dtype == CS_FLOAT32)
            memcpy(&words[lane], &vector.lanes[lane], sizeof(float));
        else
            words[lane / 2] |= (uint32_t)cs_narrow(vector.lanes[lane], dtype) << lane % 2 * 16;
    }
    cs_stored stored = {{{words[0], words[1], words[2], words[3]}, {words[4], words[5], words[6], words[7]}}};
    return stored;
}

CS_DEVICE void cs_put(void *data, size_t index, cs_stored stored, cs_dtype dtype) {
    cs_quad *quads = (cs_quad *)((char *)data + index * cs_value_bytes(dtype));
    quads[0] = stored.quads[0];
    if (dtype == CS_FLOAT32)
        quads[1] = stored.quads[1];
}

CS_DEVICE cs_vector cs_load(const void *data, size_t index, cs_dtype dtype) {
    return cs_unpack(cs_fetch(data, index, dtype), dtype);
}

CS_DEVICE void cs_add(cs_vector *sum, cs_vector term) {
    CS_EACH_LANE(lane) {
        sum->lanes[lane] += term.lanes[lane];
    }
}

CS_DEVICE bool cs_view_has_row(const cs_view *view, int row) {
    return row >= view->begin_row && row < view->end_row && !(row & view->halved);
}

// The index of a row's first stored pixel.
CS_DEVICE size_t cs_view_row(const cs_view *view, int sample, int row) {
    size_t stored_row = (size_t)sample * view->rows + ((row >> view->halved) - view->first_row);
    return stored_row * view->columns * view->channels;
}

// The first stored column that stands for a column of the tensor. If the view wraps, others follow at steps
// of `width`. It may lie beyond the array.
CS_DEVICE int cs_view_column(const cs_view *view, int column, int width) {
    int shifted = (column >> view->halved) + view->shift;
    return shifted < width || !view->wraps ? shifted : shifted - width;
}

#endif
