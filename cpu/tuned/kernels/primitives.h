// A row of a primitive, a vector at a time.
#ifndef CS_CPU_TUNED_KERNELS_PRIMITIVES_H
#define CS_CPU_TUNED_KERNELS_PRIMITIVES_H

#include "cpu/tuned/kernels/vector.h"

#include <string.h>

enum { GROUP = 8 * CS_PLANE }; // channels of a pixel that are worked on at once

// `function` is a constant.
CS_INLINE void apply_to_row(cs_function function, const cs_operand_row *operands, const cs_image *shape,
                            float *values) {
    for (int first = 0; first < shape->stride; first += GROUP) {
        const int count = CS_MIN(GROUP, shape->stride - first), real = shape->channels - first;
        // What is the same for every pixel or channel is spread out here, so that all operands read alike.
        ALIGNED float spread[CS_FUNCTION_OPERANDS][GROUP];
        const float *from[CS_FUNCTION_OPERANDS];
        size_t steps[CS_FUNCTION_OPERANDS];
        bool repeats[CS_FUNCTION_OPERANDS];
        for (int i = 0; i < CS_FUNCTION_OPERANDS; i++) {
            const cs_operand_row *operand = &operands[i];
            repeats[i] = operand->pixel_step && operand->channels < shape->channels;
            steps[i] = repeats[i] ? 0 : operand->pixel_step;
            from[i] = steps[i] ? operand->data + first : spread[i];
            for (int c = 0; !steps[i] && c < count; c++)
                spread[i][c] = c < real ? operand->data[operand->channels > 1 ? first + c : 0] : 0;
        }
        for (size_t column = 0; column < (size_t)shape->width; column++) {
            for (int i = 0; i < CS_FUNCTION_OPERANDS; i++)
                for (int c = 0; repeats[i] && c < count; c++)
                    spread[i][c] = operands[i].data[column * operands[i].pixel_step];
            const float *a = from[0] + column * steps[0], *b = from[1] + column * steps[1];
            const float *c = from[2] + column * steps[2], *d = from[3] + column * steps[3];
            float *y = values + column * shape->stride + first;
#pragma omp simd
            for (int i = 0; i < count; i++)
                y[i] = cs_apply(function, a[i], b[i], c[i], d[i]);
            for (int i = real; i < count; i++)
                y[i] = 0;
        }
    }
}

// Nearly always each operand is a tensor of the full width, one pixel of that, or a number.
static bool reads_whole_vectors(const cs_operand_row *operands, const cs_image *shape) {
    bool whole = true;
    for (int i = 0; i < CS_FUNCTION_OPERANDS; i++)
        whole = whole && (operands[i].channels == shape->channels
                              ? operands[i].pixel_step || shape->channels % CS_PLANE == 0
                              : !operands[i].pixel_step);
    return whole;
}

// `function` is a constant.
CS_INLINE void apply_to_vectors(cs_function function, const cs_operand_row *operands, const cs_image *shape,
                                float *values) {
    ALIGNED float numbers[CS_FUNCTION_OPERANDS][LANES];
    const float *from[CS_FUNCTION_OPERANDS];
    size_t steps[CS_FUNCTION_OPERANDS], by_channel[CS_FUNCTION_OPERANDS];
    for (int i = 0; i < CS_FUNCTION_OPERANDS; i++) {
        store(numbers[i], splat(operands[i].data[0]));
        by_channel[i] = operands[i].channels == shape->channels ? SIZE_MAX : 0;
        from[i] = by_channel[i] ? operands[i].data : numbers[i];
        steps[i] = operands[i].pixel_step;
    }
    const size_t stride = shape->stride;
    const int channels = shape->channels;
    for (int column = shape->width; column > 0; column--, values += stride) {
        for (size_t i = 0; i < stride; i += LANES) {
            const vec a = load(from[0] + (i & by_channel[0])), b = load(from[1] + (i & by_channel[1]));
            const vec c = load(from[2] + (i & by_channel[2])), d = load(from[3] + (i & by_channel[3]));
            const vec y = function == CS_AFFINE ? (a - b) * c + d : b * choose(a <= 0, c, d);
            store(values + i,
                  (int)i + LANES <= channels ? y : only_where(real_lanes(0, channels - (int)i), y));
        }
        UNROLL
        for (int i = 0; i < CS_FUNCTION_OPERANDS; i++)
            from[i] += steps[i];
    }
}

static void affine_row(const cs_operand_row *operands, const cs_image *shape, float *values) {
    apply_to_vectors(CS_AFFINE, operands, shape, values);
}

static void choose_row(const cs_operand_row *operands, const cs_image *shape, float *values) {
    apply_to_vectors(CS_CHOOSE, operands, shape, values);
}

static void apply_row(const cs_host *host, const cs_primitive *primitive, int sample, int row,
                      float *values) {
    const cs_image shape = cs_host_shape(host, cs_primitive_domain(primitive));
    cs_operand_row operands[CS_FUNCTION_OPERANDS];
    for (int i = 0; i < CS_FUNCTION_OPERANDS; i++)
        operands[i] = cs_host_operand_row(host, &primitive->operands[i], sample, row);
    if (primitive->function != CS_SIGMOID && reads_whole_vectors(operands, &shape))
        (primitive->function == CS_AFFINE ? affine_row : choose_row)(operands, &shape, values);
    else if (primitive->function == CS_AFFINE)
        apply_to_row(CS_AFFINE, operands, &shape, values);
    else if (primitive->function == CS_CHOOSE)
        apply_to_row(CS_CHOOSE, operands, &shape, values);
    else
        apply_to_row(primitive->function, operands, &shape, values);
}

static void copy_channels_row(const cs_host *host, const cs_primitive *primitive, int sample, int row,
                              float *values) {
    const cs_image shape = cs_host_shape(host, primitive->result.index);
    memset(values, 0, (size_t)shape.width * shape.stride * sizeof(float));
    for (int i = 0, place = -primitive->first_channel; i < primitive->operand_count; i++) {
        const cs_operand_row part = cs_host_operand_row(host, &primitive->operands[i], sample, row);
        const int first = CS_MAX(place, 0), end = CS_MIN(place + part.channels, shape.channels);
        for (size_t column = 0; first < end && column < (size_t)shape.width; column++)
            memcpy(values + column * shape.stride + first,
                   part.data + column * part.pixel_step + (first - place), (end - first) * sizeof(float));
        place += part.channels;
    }
}

// One pooled pixel's gradient, in those channels in which the pixel at `own` is its window's first maximum.
CS_INLINE void add_where_maximal(const cs_host *host, const cs_primitive *primitive, const cs_image *input,
                                 const float *own, int row, int column, const float *gradient, float *sum) {
    const cs_tap_table *tables = host->graph->tap_tables;
    const int first_row = host->graph->tensors[primitive->result.index].first_row;
    const cs_tap *row_end, *rows = cs_taps_of(&tables[primitive->windows[CS_ROWS]], row, &row_end);
    const cs_tap *column_end,
        *columns = cs_taps_of(&tables[primitive->windows[CS_COLUMNS]], column, &column_end);
    for (int first = 0; first < input->stride; first += GROUP) {
        const int count = CS_MIN(GROUP, input->stride - first);
        ALIGNED float passed[GROUP];
        const float *from = gradient + first;
        bool earlier = true;
        for (const cs_tap *r = rows; r < row_end; r++)
            for (const cs_tap *c = columns; c < column_end; c++) {
                const float *other = cs_pixel(input, r->index - first_row, c->index);
                earlier = earlier && other != own;
                for (int i = 0; other != own && i < count; i += LANES) {
                    const vec x = load(own + first + i), rival = load(other + first + i);
                    store(passed + i, only_where(earlier ? x > rival : x >= rival, load(from + i)));
                }
                from = other == own ? from : passed;
            }
        for (int i = 0; i < count; i += LANES)
            store(sum + first + i, load(sum + first + i) + load(from + i));
    }
}

// `kind` is a constant.
CS_INLINE void resample_row(cs_primitive_kind kind, const cs_host *host, const cs_primitive *primitive,
                            int sample, int row, float *values) {
    const cs_graph *graph = host->graph;
    const int result = primitive->result.index;
    const cs_image shape = kind == CS_WINDOW_MAXIMUM_GRADIENT ? cs_host_value(host, result, sample)
                                                              : cs_host_shape(host, result);
    for (size_t i = 0; i < (size_t)shape.width * shape.stride; i += LANES)
        store(values + i, splat(kind == CS_WINDOW_MAXIMUM ? -INFINITY : 0));
    const cs_tap *row_end, *column_end;
    for (const cs_tap *r = cs_taps_of(&graph->tap_tables[primitive->taps[CS_ROWS]], row, &row_end);
         r < row_end; r++) {
        if (primitive->backward && !cs_owns_row(&graph->tensors[primitive->operands[0].index], r->index))
            continue;
        const cs_operand_row source = cs_host_operand_row(host, &primitive->operands[0], sample, r->index);
        for (int column = 0; column < shape.width; column++) {
            float *y = values + (size_t)column * shape.stride;
            const cs_tap *c =
                cs_taps_of(&graph->tap_tables[primitive->taps[CS_COLUMNS]], column, &column_end);
            for (; c < column_end; c++) {
                const float *x = source.data + c->index * source.pixel_step, weight = r->weight * c->weight;
                if (kind == CS_WINDOW_MAXIMUM_GRADIENT)
                    add_where_maximal(host, primitive, &shape,
                                      cs_pixel(&shape, row - graph->tensors[result].first_row, column),
                                      r->index, c->index, x, y);
                for (int i = 0; kind != CS_WINDOW_MAXIMUM_GRADIENT && i < shape.stride; i += LANES) {
                    const vec so_far = load(y + i), value = load(x + i);
                    const vec_mask wins = (value > so_far) | ~(value <= INFINITY); // a NaN must stay one
                    store(y + i,
                          kind == CS_WINDOW_MAXIMUM ? choose(wins, value, so_far) : so_far + weight * value);
                }
            }
        }
    }
}

enum { ROWS_AT_ONCE = 3 };

// `count` is a constant.
CS_INLINE void add_resampled(int count, const cs_operand_row *rows, const cs_tap *taps, cs_tap_table columns,
                             cs_image result) {
    const float *data[ROWS_AT_ONCE];
    float weights[ROWS_AT_ONCE];
    const size_t step = rows->pixel_step;
    for (int r = 0; r < count; r++) {
        data[r] = rows[r].data;
        weights[r] = taps[r].weight;
    }
    for (int column = 0; column < result.width; column++, result.data += result.stride) {
        quad sum = *(quad *)result.data;
        for (const cs_tap *end, *c = cs_taps_of(&columns, column, &end); c < end; c++) {
            quad blend = weights[0] * *(const quad *)(data[0] + c->index * step);
            UNROLL
            for (int r = 1; r < count; r++)
                blend += weights[r] * *(const quad *)(data[r] + c->index * step);
            sum += c->weight * blend;
        }
        *(quad *)result.data = sum;
    }
}

// For at most CS_NARROW channels, in tensors that may be narrow. Several rows share a walk along the columns.
static void resample_few(const cs_host *host, const cs_primitive *primitive, int sample, int row,
                         float *values) {
    const cs_graph *graph = host->graph;
    cs_image result = cs_host_shape(host, primitive->result.index);
    const cs_tap_table columns = graph->tap_tables[primitive->taps[CS_COLUMNS]];
    result.data = memset(values, 0, (size_t)result.width * result.stride * sizeof(float));
    for (const cs_tap *end, *r = cs_taps_of(&graph->tap_tables[primitive->taps[CS_ROWS]], row, &end);
         r < end;) {
        cs_operand_row rows[ROWS_AT_ONCE];
        cs_tap taps[ROWS_AT_ONCE];
        int count = 0;
        for (; r < end && count < ROWS_AT_ONCE; r++)
            if (!primitive->backward ||
                cs_owns_row(&graph->tensors[primitive->operands[0].index], r->index)) {
                rows[count] = cs_host_operand_row(host, &primitive->operands[0], sample, r->index);
                taps[count++] = *r;
            }
        if (count == 1)
            add_resampled(1, rows, taps, columns, result);
        else if (count == 2)
            add_resampled(2, rows, taps, columns, result);
        else if (count == 3)
            add_resampled(3, rows, taps, columns, result);
    }
}

static void compute_row(const cs_host *host, const cs_primitive *primitive, int sample, int row,
                        float *values) {
    switch (primitive->kind) {
    case CS_POINTWISE:
    case CS_SUM_PIXELS:
    case CS_SUM_CHANNELS:
        apply_row(host, primitive, sample, row, values);
        break;
    case CS_COPY_CHANNELS:
        copy_channels_row(host, primitive, sample, row, values);
        break;
    case CS_RESAMPLE:
        if (host->graph->tensors[primitive->result.index].channels <= CS_NARROW)
            resample_few(host, primitive, sample, row, values);
        else
            resample_row(CS_RESAMPLE, host, primitive, sample, row, values);
        break;
    case CS_WINDOW_MAXIMUM:
        resample_row(CS_WINDOW_MAXIMUM, host, primitive, sample, row, values);
        break;
    case CS_WINDOW_MAXIMUM_GRADIENT:
        resample_row(CS_WINDOW_MAXIMUM_GRADIENT, host, primitive, sample, row, values);
        break;
    }
}

#endif
