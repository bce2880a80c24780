// The graph's primitives. Threads stand as in a move, and each computes CS_LANES channels of a pixel at a
// time.
#ifndef CS_GPU_KERNELS_PRIMITIVES_H
#define CS_GPU_KERNELS_PRIMITIVES_H

#include "gpu/kernels/move.h"

typedef struct {
    int sample, row, column, channel;
} cs_spot;

CS_DEVICE cs_piece cs_piece_at(cs_spot at, int width) {
    cs_piece piece = {at.sample, at.row, at.channel, width, {0}};
    CS_EACH_PIXEL(pixel) {
        piece.columns[pixel] = pixel == 0 ? at.column : width;
    }
    return piece;
}

CS_DEVICE cs_vector cs_read_tensor(const cs_operand_source *source, cs_spot at, cs_dtype dtype) {
    if (source->global)
        at.row = at.column = 0;
    const cs_piece piece = cs_piece_at(at, source->width);
    cs_vector values[CS_MOVE_PIXELS];
    CS_EACH_PIXEL(pixel) {
        values[pixel] = cs_vector_of(0);
    }
    CS_NO_UNROLL
    for (int view = 0; view < source->view_count; view++)
        cs_gather(&source->views[view], &piece, values, dtype);
    return values[0];
}

// A single channel stands for all.
CS_DEVICE cs_vector cs_read_operand(const cs_operand_source *source, cs_spot at, cs_dtype dtype) {
    if (source->channels == 1)
        at.channel = 0;
    const cs_vector value =
        source->views ? cs_read_tensor(source, at, dtype)
                      : cs_per_channel(source->parameter, source->constant, at.channel, source->channels);
    return source->channels == 1 ? cs_vector_of(value.lanes[0]) : value;
}

CS_DEVICE cs_vector cs_apply_at(const cs_primitive_arguments *primitive, cs_spot at, cs_dtype dtype) {
    cs_vector operands[CS_FUNCTION_OPERANDS], result;
    CS_UNROLL
    for (int i = 0; i < CS_FUNCTION_OPERANDS; i++)
        operands[i] = cs_read_operand(&primitive->operands[i], at, dtype);
    CS_EACH_LANE(lane) {
        result.lanes[lane] =
            at.channel + lane >= primitive->channels
                ? 0
                : cs_apply(primitive->function, operands[0].lanes[lane], operands[1].lanes[lane],
                           operands[2].lanes[lane], operands[3].lanes[lane]);
    }
    return result;
}

CS_DEVICE cs_vector cs_sum_channels_at(const cs_primitive_arguments *primitive, cs_spot at, cs_dtype dtype) {
    cs_vector result = cs_vector_of(0);
    CS_NO_UNROLL
    for (at.channel = 0; at.channel < primitive->channels; at.channel += CS_LANES) {
        const cs_vector terms = cs_apply_at(primitive, at, dtype);
        CS_EACH_LANE(lane) {
            result.lanes[0] += terms.lanes[lane];
        }
    }
    return result;
}

CS_DEVICE cs_vector cs_copy_channels_at(const cs_primitive_arguments *primitive, cs_spot at, cs_dtype dtype) {
    cs_vector result = cs_vector_of(0);
    const int wanted = CS_MIN(primitive->channels - at.channel, (int)CS_LANES);
    int first = at.channel + primitive->first_channel; // counted in the operand at hand
    CS_NO_UNROLL
    for (int i = 0; i < primitive->operand_count; first -= primitive->operands[i++].channels) {
        const cs_operand_source *source = &primitive->operands[i];
        CS_NO_UNROLL
        for (at.channel = CS_MAX(first, 0) / CS_LANES * CS_LANES;
             first < source->channels && at.channel < CS_MIN(first + wanted, source->channels);
             at.channel += CS_LANES) {
            const cs_vector read = cs_read_tensor(source, at, dtype);
            // Registers cannot be indexed by a variable.
            CS_EACH_LANE(to) {
                CS_EACH_LANE(from) {
                    if (at.channel + from == first + to && to < wanted)
                        result.lanes[to] += read.lanes[from];
                }
            }
        }
    }
    return result;
}

// The first largest values under the window of `at`. `wins` is 1 for those that lie at `candidate`.
CS_DEVICE cs_vector cs_first_maximum(const cs_operand_source *source, const cs_tap_table *windows, cs_spot at,
                                     cs_spot candidate, cs_vector *wins, cs_dtype dtype) {
    const cs_tap *row_end, *rows = cs_taps_of(&windows[CS_ROWS], at.row, &row_end);
    const cs_tap *column_end, *columns = cs_taps_of(&windows[CS_COLUMNS], at.column, &column_end);
    cs_vector best = cs_vector_of(0);
    *wins = best;
    for (const cs_tap *row = rows; row < row_end; row++)
        for (const cs_tap *column = columns; column < column_end; column++) {
            at.row = row->index;
            at.column = column->index;
            const cs_vector value = cs_read_tensor(source, at, dtype);
            CS_EACH_LANE(lane) {
                if ((row == rows && column == columns) || value.lanes[lane] > best.lanes[lane] ||
                    isnan(value.lanes[lane])) {
                    best.lanes[lane] = value.lanes[lane];
                    wins->lanes[lane] = at.row == candidate.row && at.column == candidate.column ? 1 : 0;
                }
            }
        }
    return best;
}

CS_DEVICE cs_vector cs_sum_taps_at(const cs_primitive_arguments *primitive, cs_spot at, cs_kernel kind,
                                   cs_dtype dtype) {
    const cs_tap *row_end, *rows = cs_taps_of(&primitive->taps[CS_ROWS], at.row, &row_end);
    const cs_tap *column_end, *columns = cs_taps_of(&primitive->taps[CS_COLUMNS], at.column, &column_end);
    cs_vector sum = cs_vector_of(0);
    for (const cs_tap *row = rows; row < row_end; row++)
        for (const cs_tap *column = columns; column < column_end; column++) {
            const cs_spot tap = {at.sample, row->index, column->index, at.channel};
            cs_vector weights = cs_vector_of(row->weight * column->weight);
            if (kind == CS_KERNEL_maximum_gradient)
                cs_first_maximum(&primitive->operands[1], primitive->windows, tap, at, &weights, dtype);
            const cs_vector value = cs_read_tensor(&primitive->operands[0], tap, dtype);
            CS_EACH_LANE(lane) {
                sum.lanes[lane] += weights.lanes[lane] * value.lanes[lane];
            }
        }
    return sum;
}

CS_DEVICE cs_vector cs_compute_at(const cs_primitive_arguments *primitive, cs_spot at, cs_kernel kind,
                                  cs_dtype dtype) {
    cs_vector result;
    if (kind == CS_KERNEL_sum_channels)
        return cs_sum_channels_at(primitive, at, dtype);
    if (kind == CS_KERNEL_copy_channels)
        return cs_copy_channels_at(primitive, at, dtype);
    if (kind == CS_KERNEL_maximum)
        return cs_first_maximum(&primitive->operands[0], primitive->taps, at, at, &result, dtype);
    if (kind == CS_KERNEL_resample || kind == CS_KERNEL_maximum_gradient)
        return cs_sum_taps_at(primitive, at, kind, dtype);
    if (kind != CS_KERNEL_store_sums)
        return cs_apply_at(primitive, at, dtype);
    const double *totals = primitive->totals + (size_t)at.sample * primitive->channels + at.channel;
    CS_EACH_LANE(lane) {
        result.lanes[lane] = at.channel + lane < primitive->channels ? (float)totals[lane] : 0;
    }
    return result;
}

CS_DEVICE void cs_write_at(const cs_move_arguments *move, cs_spot at, cs_vector value, cs_dtype dtype) {
    const cs_piece piece = cs_piece_at(at, move->width);
    cs_drop_out(move, &piece, 1, &value);
    cs_stored stored[CS_MOVE_PIXELS];
    CS_EACH_PIXEL(pixel) {
        stored[pixel] = cs_pack(value, dtype);
    }
    CS_NO_UNROLL
    for (int target = 0; target < move->target_count; target++)
        cs_scatter(&move->targets[target], &piece, stored, dtype);
}

// Writes one thread's pixels, or adds them to `sums`.
CS_DEVICE void cs_compute_rows(const cs_primitive_arguments *primitive, cs_block block, int thread,
                               int first_sample, double *sums, cs_kernel kind, cs_dtype dtype) {
    const cs_move_arguments *move = &primitive->move;
    const cs_move_tiling tiling = cs_move_tile(move);
    const int channel = (block.y * tiling.vectors + thread % tiling.vectors) * CS_LANES;
    const int offset = thread / tiling.vectors, length = tiling.columns * CS_MOVE_PIXELS;
    if (channel >= move->channels || offset >= tiling.columns)
        return;
    for (int stretch = block.x; stretch < tiling.stretches; stretch += block.count) {
        const int line = stretch / tiling.stretches_a_row, start = stretch % tiling.stretches_a_row * length;
        cs_spot at = {first_sample + line / move->rows, move->first_row + line % move->rows, start + offset,
                      channel};
        const bool own = at.row >= move->begin_own_row && at.row < move->end_own_row;
        CS_NO_UNROLL
        for (; at.column < CS_MIN(start + length, move->width); at.column += tiling.columns) {
            const cs_vector value = own ? cs_compute_at(primitive, at, kind, dtype) : cs_vector_of(0);
            if (kind != CS_KERNEL_sum_pixels) {
                cs_write_at(move, at, value, dtype);
                continue;
            }
            CS_EACH_LANE(lane) {
                sums[lane] += value.lanes[lane];
            }
        }
    }
}

CS_DEVICE void cs_kernel_sum_pixels(const cs_primitive_arguments *primitive, cs_block block, cs_dtype dtype) {
    CS_SHARED cs_thread_sums shared;
    for (int sample = 0; sample < primitive->summed_samples; sample++) {
        CS_EACH_THREAD(thread) {
            double sums[CS_LANES] = {0};
            cs_compute_rows(primitive, block, thread, sample, sums, CS_KERNEL_sum_pixels, dtype);
            CS_EACH_LANE(lane) {
                shared[lane][thread] = sums[lane];
            }
        }
        cs_fold_columns(&primitive->move, block, shared,
                        (size_t)block.x * primitive->summed_samples + sample);
    }
}

#define CS_WRITING_KERNEL(name)                                                                              \
    CS_DEVICE void cs_kernel_##name(const cs_primitive_arguments *primitive, cs_block block,                 \
                                    cs_dtype dtype) {                                                        \
        CS_EACH_THREAD(thread) {                                                                             \
            cs_compute_rows(primitive, block, thread, 0, NULL, CS_KERNEL_##name, dtype);                     \
        }                                                                                                    \
    }

CS_WRITING_KERNEL(pointwise)
CS_WRITING_KERNEL(sum_channels)
CS_WRITING_KERNEL(copy_channels)
CS_WRITING_KERNEL(resample)
CS_WRITING_KERNEL(maximum)
CS_WRITING_KERNEL(maximum_gradient)
CS_WRITING_KERNEL(store_sums)

#endif
