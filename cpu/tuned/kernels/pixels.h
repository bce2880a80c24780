// Reading a plane's pixels, and writing them with bias, gate, ReLU and dropout fused in.
#ifndef CS_CPU_TUNED_KERNELS_PIXELS_H
#define CS_CPU_TUNED_KERNELS_PIXELS_H

#include "core/net/dropout.h"
#include "cpu/tuned/kernels/channels.h"

// From pixel (y, x) on, `x_step` apart.
static void read_pixels(const cs_side *side, const cs_stage_plane *plane, const float *pixels, int y, int x,
                        int x_step, int count, float *to, size_t step) {
    const int width = side->width;
    const bool inside = y >= side->top && y < side->rows, wraps = side->wraps;
    const size_t stride = plane->stride;
    vec_mask kept[PLANE_VECS];
    for (int v = 0; v < PLANE_VECS; v++)
        kept[v] = real_lanes(v, inside ? plane->channels : 0);
    pixels += inside ? (size_t)y * width * stride : 0;
    if (x >= 0 && x + x_step * (count - 1) < width) {
        for (pixels += x * stride; count > 0; count--, pixels += x_step * stride, to += step) {
            UNROLL
            for (int v = 0; v < PLANE_VECS; v++)
                store(to + v * LANES, only_where(kept[v], load(pixels + v * LANES)));
        }
        return;
    }
    for (; count > 0; count--, x += x_step, to += step) {
        const int at = x >= 0 && x < width ? x : wraps ? cs_wrap(x, width) : -1;
        UNROLL
        for (int v = 0; v < PLANE_VECS; v++)
            store(to + v * LANES,
                  at >= 0 ? only_where(kept[v], load(pixels + at * stride + v * LANES)) : (vec){0});
    }
}

static void read_row(const cs_side *side, const cs_stage_plane *plane, const float *pixels, int row,
                     int column, int count, float *to, size_t step) {
    read_pixels(side, plane, pixels, plane->row + side->row_step * row, plane->column + side->step * column,
                side->step, count, to, step);
}

// What a target plane does to its results, ready in registers.
typedef struct {
    vec bias[PLANE_VECS];
    vec_bits channel_bits[PLANE_VECS];
    lane_map map[PLANE_VECS];
    cs_stage_plane plane;
    cs_side side;
    uint32_t threshold;
    float gate;
} writer;

CS_INLINE writer writer_of(const cs_stage *stage, const cs_stage_plane *plane) {
    writer made;
    made.plane = *plane;
    made.side = stage->target;
    made.threshold = plane->dropout_threshold;
    made.gate = plane->gate;
    UNROLL
    for (int v = 0; v < PLANE_VECS; v++) {
        const int first = plane->first_channel + v * LANES;
        made.bias[v] = load(plane->bias + v * LANES);
        made.channel_bits[v] = (vec_bits)(lane_numbers() + first) * CS_DROPOUT_CHANNEL_STEP;
        made.map[v] = plane->map ? lanes_of(plane->map, first) : (lane_map){0};
    }
    return made;
}

typedef enum { WRITE_PLAIN, WRITE_GATED, WRITE_RELU, WRITE_DROPOUT, WRITE_MAPPED, WRITE_NARROW } write_kind;

// Writes `count` pixels, which must exist, from pixel (y, x) on. `kind` is a constant.
CS_INLINE void write_pixels(const writer *to, write_kind kind, int y, int x, int count, const float *from,
                            size_t step) {
    const size_t stride = to->plane.stride, advance = to->side.step * stride;
    size_t at = ((size_t)y * to->side.width + x) * stride;
    uint32_t pixel = (uint32_t)(to->side.first_row + y) * to->side.width + x;
    for (int i = 0; i < count; i++, from += step, at += advance, pixel += to->side.step) {
        const uint32_t pixel_bits =
            kind == WRITE_DROPOUT ? cs_dropout_pixel_bits(to->plane.dropout_key, pixel) : 0;
        UNROLL
        for (int v = 0; v < PLANE_VECS; v++) {
            vec result = load(from + v * LANES);
            if (kind == WRITE_GATED)
                result = only_where(load(to->plane.value + at + v * LANES) > 0, result * to->gate);
            else
                result += to->bias[v];
            if (to->plane.accumulate)
                result += load(to->plane.data + at + v * LANES);
            if (kind == WRITE_MAPPED)
                result = mapped(&to->map[v], result);
            if (kind == WRITE_RELU || kind == WRITE_DROPOUT)
                result = only_where(~(result <= 0), result); // a NaN must stay one
            if (kind == WRITE_DROPOUT) {
                vec_bits bits = to->channel_bits[v] + pixel_bits;
                CS_DROPOUT_MIX(bits);
                result = only_where(bits >= to->threshold, result * to->gate);
            }
            if (kind == WRITE_NARROW && v == 0)
                *(quad *)(to->plane.data + at) = (quad){result[0], result[1], result[2], result[3]};
            else if (kind != WRITE_NARROW && to->plane.streams)
                STREAM(to->plane.data + at + v * LANES, result);
            else if (kind != WRITE_NARROW)
                store(to->plane.data + at + v * LANES, result);
        }
    }
}

// Writes a block of positions, leaving out those beyond the tensor.
CS_INLINE void write_block(const writer *to, int row, int column, int rows, int columns, const float *from,
                           size_t row_step, size_t step) {
    const int side_step = to->side.step;
    int x = to->plane.column + side_step * column;
    for (; x < 0; x += side_step, columns--)
        from += step;
    if (x + side_step * (columns - 1) >= to->side.width)
        columns = CS_CEIL_DIV(to->side.width - x, side_step);
    for (int r = 0, y = to->plane.row + to->side.row_step * row; r < rows;
         r++, y += to->side.row_step, from += row_step) {
        if (y < to->side.top || y >= to->side.rows)
            continue;
        if (to->plane.gated)
            write_pixels(to, WRITE_GATED, y, x, columns, from, step);
        else if (to->plane.stride < CS_PLANE)
            write_pixels(to, WRITE_NARROW, y, x, columns, from, step);
        else if (to->plane.map)
            write_pixels(to, WRITE_MAPPED, y, x, columns, from, step);
        else if (!to->plane.activate)
            write_pixels(to, WRITE_PLAIN, y, x, columns, from, step);
        else if (to->threshold == 0)
            write_pixels(to, WRITE_RELU, y, x, columns, from, step);
        else
            write_pixels(to, WRITE_DROPOUT, y, x, columns, from, step);
    }
}

static void write_row(const cs_stage *stage, const cs_stage_plane *plane, int row, int column, int count,
                      const float *from, size_t step) {
    const writer to = writer_of(stage, plane);
    write_block(&to, row, column, 1, count, from, 0, step);
}

static void write_row_for_all(const cs_stage *stage, const cs_stage_plane *plane, int row, int column,
                              int count, const float *from, size_t step) {
    write_row(stage, plane, row, column, count, from, step);
    END_STREAMS();
}

#endif
