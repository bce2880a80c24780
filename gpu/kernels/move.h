// The kernels between convolutions. Each sums a tensor's sources, transforms the sum, and writes it to all
// its targets in one pass, so that every convolution finds its input packed and nothing is concatenated.
#ifndef CS_GPU_KERNELS_MOVE_H
#define CS_GPU_KERNELS_MOVE_H

#include "core/net/dropout.h"
#include "gpu/kernels/values.h"

#define CS_EACH_PIXEL(pixel)                                                                                 \
    CS_UNROLL for (int pixel = 0; pixel < CS_MOVE_PIXELS; pixel++) // NOLINT(bugprone-macro-*)

// One thread's piece of a row: CS_LANES channels of CS_MOVE_PIXELS pixels. Their loads go out together.
typedef struct {
    int sample, row, channel, width;
    int columns[CS_MOVE_PIXELS]; // `width` or more where the row has ended
} cs_piece;

CS_DEVICE void cs_fetch_piece(const cs_view *view, const cs_piece *piece, cs_stored *stored, cs_dtype dtype) {
    CS_EACH_PIXEL(pixel) {
        int column = piece->columns[pixel], at = cs_view_column(view, column, piece->width);
        size_t index =
            cs_view_row(view, piece->sample, piece->row) + (size_t)at * view->channels + piece->channel;
        bool held = column < piece->width && !(column & view->halved) && at < view->columns;
        stored[pixel] = held ? cs_fetch(view->data, index, dtype) : cs_stored_zeros();
    }
}

CS_DEVICE void cs_gather(const cs_view *source, const cs_piece *piece, cs_vector *values, cs_dtype dtype) {
    const cs_view view = *source;
    if (!cs_view_has_row(&view, piece->row))
        return;
    cs_stored stored[CS_MOVE_PIXELS];
    cs_fetch_piece(&view, piece, stored, dtype);
    CS_EACH_PIXEL(pixel) {
        cs_add(&values[pixel], cs_unpack(stored[pixel], dtype));
    }
    if (!view.wraps)
        return;
    size_t row = cs_view_row(&view, piece->sample, piece->row) + piece->channel;
    CS_EACH_PIXEL(pixel) {
        if (piece->columns[pixel] >= piece->width)
            continue;
        int column = cs_view_column(&view, piece->columns[pixel], piece->width);
        CS_NO_UNROLL
        for (column += piece->width; column < view.columns; column += piece->width)
            cs_add(&values[pixel], cs_load(view.data, row + (size_t)column * view.channels, dtype));
    }
}

CS_DEVICE void cs_scatter(const cs_view *target, const cs_piece *piece, const cs_stored *stored,
                          cs_dtype dtype) {
    const cs_view view = *target;
    if (!cs_view_has_row(&view, piece->row))
        return;
    size_t row = cs_view_row(&view, piece->sample, piece->row) + piece->channel;
    CS_EACH_PIXEL(pixel) {
        if (piece->columns[pixel] >= piece->width || (piece->columns[pixel] & view.halved))
            continue;
        const int own = cs_view_column(&view, piece->columns[pixel], piece->width);
        CS_NO_UNROLL
        for (int column = own < piece->width ? own : own % piece->width; column < view.columns;
             column += piece->width)
            cs_put(view.data, row + (size_t)column * view.channels,
                   view.wraps || column == own ? stored[pixel] : cs_stored_zeros(), dtype);
    }
}

// Padding channels get 0.
CS_DEVICE cs_vector cs_per_channel(const float *values, float otherwise, int first, int channels) {
    cs_vector vector;
    CS_EACH_LANE(lane) {
        vector.lanes[lane] = first + lane >= channels ? 0 : values ? values[first + lane] : otherwise;
    }
    return vector;
}

// What a thread keeps from piece to piece.
typedef struct {
    cs_vector scale, shift, slope;
    double sums[2][CS_LANES];
} cs_mover;

CS_DEVICE void cs_start_mover(const cs_move_arguments *move, int channel, cs_mover *mover) {
    mover->scale = cs_per_channel(move->scale, 1, channel, move->channels);
    mover->shift = cs_per_channel(move->shift, 0, channel, move->channels);
    mover->slope = cs_per_channel(move->slope, 0, channel, move->channels);
    CS_EACH_LANE(lane) {
        mover->sums[0][lane] = mover->sums[1][lane] = 0;
    }
}

CS_DEVICE bool cs_is_counted(const cs_move_arguments *move, const cs_piece *piece) {
    return piece->sample < move->pass->samples && piece->row >= move->begin_own_row &&
           piece->row < move->end_own_row;
}

CS_DEVICE void cs_ingest_piece(const cs_move_arguments *move, const cs_piece *piece, cs_vector *values) {
    if (!cs_is_counted(move, piece))
        return;
    size_t plane = (size_t)(move->end_own_row - move->begin_own_row) * piece->width;
    const float *row = move->fields + (size_t)piece->sample * move->channels * plane +
                       (size_t)(piece->row - move->begin_own_row) * piece->width;
    CS_EACH_PIXEL(pixel) {
        CS_EACH_LANE(lane) {
            if (piece->columns[pixel] < piece->width && piece->channel + lane < move->channels)
                values[pixel].lanes[lane] = row[(piece->channel + lane) * plane + piece->columns[pixel]];
        }
    }
}

CS_DEVICE void cs_drop_out(const cs_move_arguments *move, const cs_piece *piece, int pixels,
                           cs_vector *values) {
    if (!move->drop_threshold)
        return;
    uint64_t key = cs_dropout_layer_key(move->pass->dropout_keys[piece->sample], move->stream);
    CS_UNROLL
    for (int pixel = 0; pixel < pixels; pixel++) {
        uint32_t bits =
            cs_dropout_pixel_bits(key, (uint32_t)piece->row * piece->width + piece->columns[pixel]);
        CS_EACH_LANE(lane) {
            bool kept = cs_dropout_keeps(bits, piece->channel + lane, move->drop_threshold);
            values[pixel].lanes[lane] *= kept ? move->keep_scale : 0;
        }
    }
}

CS_DEVICE void cs_activate_piece(const cs_move_arguments *move, const cs_piece *piece, const cs_mover *mover,
                                 cs_vector *values) {
    CS_EACH_PIXEL(pixel) {
        CS_EACH_LANE(lane) {
            float value = values[pixel].lanes[lane] * mover->scale.lanes[lane] + mover->shift.lanes[lane];
            values[pixel].lanes[lane] = move->rectify && value < 0 ? 0 : value; // a NaN stays one
        }
    }
    cs_drop_out(move, piece, CS_MOVE_PIXELS, values);
}

CS_DEVICE uint8_t *cs_open_bits(const cs_move_arguments *move, const cs_piece *piece, int pixel) {
    const size_t line = (size_t)piece->sample * move->rows + (piece->row - move->first_row);
    return move->open +
           (line * piece->width + piece->columns[pixel]) * CS_CEIL_DIV(move->channels, CS_LANES) +
           piece->channel / CS_LANES;
}

CS_DEVICE void cs_note_open(const cs_move_arguments *move, const cs_piece *piece, const cs_stored *stored,
                            cs_dtype dtype) {
    CS_EACH_PIXEL(pixel) {
        const cs_vector output = cs_unpack(stored[pixel], dtype);
        unsigned bits = 0;
        CS_EACH_LANE(lane) {
            bits |= (unsigned)(output.lanes[lane] != 0) << lane;
        }
        if (piece->columns[pixel] < piece->width)
            *cs_open_bits(move, piece, pixel) = (uint8_t)bits;
    }
}

CS_DEVICE void cs_mask_piece(const cs_move_arguments *move, const cs_piece *piece, cs_vector *values) {
    CS_EACH_PIXEL(pixel) {
        const unsigned bits = piece->columns[pixel] < piece->width ? *cs_open_bits(move, piece, pixel) : 0;
        CS_EACH_LANE(lane) {
            float *value = &values[pixel].lanes[lane];
            *value = bits >> lane & 1 ? *value * move->keep_scale : 0;
        }
    }
}

// Pixels past the row's end hold 0, so they may be summed too.
CS_DEVICE void cs_sum_piece(const cs_vector *values, cs_mover *mover) {
    cs_vector sum = cs_vector_of(0);
    CS_EACH_PIXEL(pixel) {
        cs_add(&sum, values[pixel]);
    }
    CS_EACH_LANE(lane) {
        mover->sums[0][lane] += sum.lanes[lane];
    }
}

// In double, since a variance is a small difference of these sums.
CS_DEVICE void cs_sum_moments(cs_vector value, cs_vector other, cs_mover *mover) {
    CS_EACH_LANE(lane) {
        mover->sums[0][lane] += value.lanes[lane];
        mover->sums[1][lane] += (double)value.lanes[lane] * other.lanes[lane];
    }
}

CS_DEVICE void cs_measure_piece(const cs_move_arguments *move, const cs_piece *piece, const cs_vector *values,
                                cs_mover *mover, cs_dtype dtype) {
    if (!cs_is_counted(move, piece))
        return;
    CS_EACH_PIXEL(pixel) {
        cs_vector rounded = cs_unpack(cs_pack(values[pixel], dtype), dtype);
        cs_sum_moments(rounded, rounded, mover);
    }
}

CS_DEVICE void cs_correlate_piece(const cs_move_arguments *move, const cs_piece *piece,
                                  const cs_vector *values, cs_mover *mover, cs_dtype dtype) {
    cs_stored raw[CS_MOVE_PIXELS];
    cs_fetch_piece(&move->raw, piece, raw, dtype);
    CS_EACH_PIXEL(pixel) {
        cs_sum_moments(values[pixel], cs_unpack(raw[pixel], dtype), mover);
    }
}

// Only the values that were counted in the statistics get the gradient that passes through them.
CS_DEVICE void cs_denormalise_piece(const cs_move_arguments *move, const cs_piece *piece,
                                    const cs_mover *mover, cs_vector *values, cs_dtype dtype) {
    bool counted = cs_is_counted(move, piece);
    cs_stored stored[CS_MOVE_PIXELS];
    cs_fetch_piece(&move->raw, piece, stored, dtype);
    CS_EACH_PIXEL(pixel) {
        cs_vector raw = cs_unpack(stored[pixel], dtype);
        CS_EACH_LANE(lane) {
            float through = raw.lanes[lane] * mover->slope.lanes[lane] + mover->shift.lanes[lane];
            float *value = &values[pixel].lanes[lane];
            *value = *value * mover->scale.lanes[lane] + (counted ? through : 0);
        }
    }
}

// The sources are added to `values`.
CS_DEVICE void cs_move_piece(const cs_move_arguments *move, const cs_piece *piece, cs_vector *values,
                             cs_mover *mover, cs_kernel kind, cs_dtype dtype) {
    CS_NO_UNROLL
    for (int source = 0; source < move->source_count; source++)
        cs_gather(&move->sources[source], piece, values, dtype);

    if (kind == CS_KERNEL_ingest)
        cs_ingest_piece(move, piece, values);
    if (kind == CS_KERNEL_activate)
        cs_activate_piece(move, piece, mover, values);
    if (kind == CS_KERNEL_measure)
        cs_measure_piece(move, piece, values, mover, dtype);
    if ((kind == CS_KERNEL_deactivate || kind == CS_KERNEL_correlate) && move->rectify)
        cs_mask_piece(move, piece, values);
    if (kind == CS_KERNEL_deactivate)
        cs_sum_piece(values, mover);
    if (kind == CS_KERNEL_correlate)
        cs_correlate_piece(move, piece, values, mover, dtype);
    if (kind == CS_KERNEL_denormalise)
        cs_denormalise_piece(move, piece, mover, values, dtype);

    cs_stored stored[CS_MOVE_PIXELS];
    CS_EACH_PIXEL(pixel) {
        stored[pixel] = cs_pack(values[pixel], dtype);
    }
    if (kind == CS_KERNEL_activate && move->open)
        cs_note_open(move, piece, stored, dtype);
    CS_NO_UNROLL
    for (int target = 0; target < move->target_count; target++)
        cs_scatter(&move->targets[target], piece, stored, dtype);
}

// A thread stays with its channels, and takes every `block.count`th stretch of a row.
CS_DEVICE void cs_move_rows(const cs_move_arguments *move, cs_block block, int channel, int first_column,
                            cs_mover *mover, cs_kernel kind, cs_dtype dtype) {
    const cs_move_tiling tiling = cs_move_tile(move);
    CS_NO_UNROLL
    for (int stretch = block.x; stretch < tiling.stretches; stretch += block.count) {
        int line = stretch / tiling.stretches_a_row;
        cs_piece piece = {line / move->rows, move->first_row + line % move->rows, channel, move->width, {0}};
        cs_vector values[CS_MOVE_PIXELS];
        CS_EACH_PIXEL(pixel) {
            values[pixel] = cs_vector_of(0);
            int group = stretch % tiling.stretches_a_row * CS_MOVE_PIXELS + pixel;
            piece.columns[pixel] = group * tiling.columns + first_column;
        }
        if (piece.columns[0] < piece.width)
            cs_move_piece(move, &piece, values, mover, kind, dtype);
    }
}

// A row of each is one lane's sums by thread, with a spare entry against bank conflicts.
typedef double cs_thread_sums[CS_LANES][CS_THREADS + 1];

// Adds the threads' sums up into one row of the partial sums.
CS_DEVICE void cs_fold_columns(const cs_move_arguments *move, cs_block block, cs_thread_sums shared,
                               size_t row) {
    const cs_move_tiling tiling = cs_move_tile(move);
    const int first_channel = block.y * tiling.vectors * CS_LANES;
    CS_EACH_THREAD(thread) {
        if (thread >= tiling.vectors * CS_LANES || first_channel + thread >= move->channels)
            continue;
        double total = 0;
        for (int column = 0; column < tiling.columns; column++)
            total += shared[thread % CS_LANES][column * tiling.vectors + thread / CS_LANES];
        move->partial_sums[row * move->channels + first_channel + thread] = total;
    }
}

CS_DEVICE void cs_move(const cs_move_arguments *move, cs_block block, cs_thread_sums *shared, cs_kernel kind,
                       cs_dtype dtype) {
    const cs_move_tiling tiling = cs_move_tile(move);
    const int sums = cs_move_sums(kind), padded = cs_padded(move->channels);
    const int first_channel = block.y * tiling.vectors * CS_LANES;
    CS_EACH_THREAD(thread) {
        int channel = first_channel + thread % tiling.vectors * CS_LANES, column = thread / tiling.vectors;
        cs_mover mover;
        cs_start_mover(move, channel, &mover);
        if (channel < padded && column < tiling.columns)
            cs_move_rows(move, block, channel, column, &mover, kind, dtype);
        CS_UNROLL
        for (int sum = 0; sum < sums; sum++) {
            CS_EACH_LANE(lane) {
                shared[sum][lane][thread] = mover.sums[sum][lane];
            }
        }
    }
    for (int sum = 0; sum < sums; sum++)
        cs_fold_columns(move, block, shared[sum], (size_t)block.x * sums + sum);
}

CS_DEVICE void cs_kernel_copy(const cs_move_arguments *move, cs_block block, cs_dtype dtype) {
    cs_move(move, block, NULL, CS_KERNEL_copy, dtype);
}

CS_DEVICE void cs_kernel_ingest(const cs_move_arguments *move, cs_block block, cs_dtype dtype) {
    cs_move(move, block, NULL, CS_KERNEL_ingest, dtype);
}

CS_DEVICE void cs_kernel_activate(const cs_move_arguments *move, cs_block block, cs_dtype dtype) {
    cs_move(move, block, NULL, CS_KERNEL_activate, dtype);
}

CS_DEVICE void cs_kernel_deactivate(const cs_move_arguments *move, cs_block block, cs_dtype dtype) {
    CS_SHARED cs_thread_sums shared[1];
    cs_move(move, block, shared, CS_KERNEL_deactivate, dtype);
}

CS_DEVICE void cs_kernel_measure(const cs_move_arguments *move, cs_block block, cs_dtype dtype) {
    CS_SHARED cs_thread_sums shared[2];
    cs_move(move, block, shared, CS_KERNEL_measure, dtype);
}

CS_DEVICE void cs_kernel_correlate(const cs_move_arguments *move, cs_block block, cs_dtype dtype) {
    CS_SHARED cs_thread_sums shared[2];
    cs_move(move, block, shared, CS_KERNEL_correlate, dtype);
}

CS_DEVICE void cs_kernel_denormalise(const cs_move_arguments *move, cs_block block, cs_dtype dtype) {
    cs_move(move, block, NULL, CS_KERNEL_denormalise, dtype);
}

#endif
