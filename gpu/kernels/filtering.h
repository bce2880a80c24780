// Moves that compute small convolutions themselves, so that those results never pass through memory.
#ifndef CS_GPU_KERNELS_FILTERING_H
#define CS_GPU_KERNELS_FILTERING_H

#include "gpu/kernels/move.h"
#include "gpu/kernels/tile_product.h"

// Where a block's tile begins.
typedef struct {
    int index, sample, row, column, channel;
} cs_tile_place;

CS_DEVICE cs_tile_place cs_place_tile(const cs_move_arguments *move, cs_block block) {
    const int slices = CS_CEIL_DIV(move->channels, CS_TILE_CHANNELS), index = block.x / slices;
    const int along = CS_CEIL_DIV(move->width, CS_TILE_COLUMNS), down = CS_CEIL_DIV(move->rows, CS_TILE_ROWS);
    const cs_tile_place place = {index, index / along / down,
                                 move->first_row + index / along % down * CS_TILE_ROWS,
                                 index % along * CS_TILE_COLUMNS, block.x % slices * CS_TILE_CHANNELS};
    return place;
}

// For the source's channels from `first` on. What does not exist is 0. All loads go out before the first
// store.
CS_DEVICE void cs_stage_tile(const cs_move_arguments *move, const cs_filtered_source *source,
                             cs_tile_place at, int first, bool backward, int thread, cs_shared_tile *tile,
                             cs_dtype dtype) {
    enum {
        INPUT_TURNS = CS_CEIL_DIV(CS_TILE_INPUTS / CS_LANES, CS_THREADS),
        WEIGHT_TURNS = CS_CEIL_DIV(CS_TILE_WEIGHTS / CS_LANES, CS_THREADS)
    };
    const int border = source->kernel / 2, taps = source->kernel * source->kernel;
    const int lane = thread % CS_TILE_VECTORS * CS_LANES;
    cs_stored inputs[INPUT_TURNS], weights[WEIGHT_TURNS];
    CS_UNROLL
    for (int turn = 0; turn < INPUT_TURNS; turn++) {
        const int pixel = (turn * CS_THREADS + thread) / CS_TILE_VECTORS, y = pixel / CS_TILE_PITCH,
                  x = pixel % CS_TILE_PITCH;
        const int row = at.row + y - border;
        int column = at.column + x - border;
        if (source->wraps)
            column = column == -1 ? move->width - 1 : column == move->width ? 0 : column;
        inputs[turn] = cs_stored_zeros();
        if (y < CS_TILE_ROWS + 2 * border && x < CS_TILE_COLUMNS + 2 * border && column >= 0 &&
            column < move->width && first + lane < source->depth && cs_view_has_row(&source->view, row))
            inputs[turn] = cs_fetch(source->view.data,
                                    cs_view_row(&source->view, at.sample, row) +
                                        (size_t)cs_view_column(&source->view, column, move->width) *
                                            source->view.channels +
                                        first + lane,
                                    dtype);
    }
    CS_UNROLL
    for (int turn = 0; turn < WEIGHT_TURNS; turn++) {
        const int line = (turn * CS_THREADS + thread) / CS_TILE_VECTORS, tap = line / CS_TILE_CHANNELS;
        const int k = (backward ? first : at.channel) + line % CS_TILE_CHANNELS,
                  c = (backward ? at.channel : first) + lane;
        weights[turn] = cs_stored_zeros();
        if (tap < taps && (backward ? k : c) < source->depth && (backward ? c : k) < move->channels)
            weights[turn] = cs_fetch(source->filter,
                                     (size_t)k * source->k_step +
                                         (size_t)(backward ? taps - 1 - tap : tap) * source->tap_step + c,
                                     dtype);
    }
    CS_UNROLL
    for (int turn = 0; turn < INPUT_TURNS; turn++) {
        const int index = (turn * CS_THREADS + thread) * CS_LANES;
        if (index < CS_TILE_INPUTS)
            cs_put(tile->inputs, index, inputs[turn], dtype);
        if (turn < WEIGHT_TURNS && index < CS_TILE_WEIGHTS)
            cs_put(tile->weights, index, weights[turn % WEIGHT_TURNS], dtype);
    }
}

// A thread takes CS_LANES channels of two pixels, and leaves its sums in the place of the first one's.
CS_DEVICE void cs_finish_tile(const cs_move_arguments *move, cs_tile_place at, int thread,
                              cs_shared_tile *tile, cs_kernel kind, cs_dtype dtype) {
    enum { PIXELS = 2, GAP = CS_TILE_COLUMNS / PIXELS };
    const int lane = thread % CS_TILE_VECTORS * CS_LANES, row = thread / CS_TILE_VECTORS / GAP,
              column = thread / CS_TILE_VECTORS % GAP;
    cs_piece piece = {at.sample, at.row + row, at.channel + lane, move->width, {0}};
    cs_vector values[CS_MOVE_PIXELS];
    CS_EACH_PIXEL(pixel) {
        piece.columns[pixel] = pixel < PIXELS ? at.column + column + pixel * GAP : piece.width;
        values[pixel] =
            piece.columns[pixel] < piece.width
                ? cs_load(tile->sums[row * CS_TILE_COLUMNS + column + pixel * GAP], lane, CS_FLOAT32)
                : cs_vector_of(0);
    }
    cs_mover mover;
    cs_start_mover(move, piece.channel, &mover);
    if (piece.row < move->first_row + move->rows && piece.channel < move->channels &&
        piece.columns[0] < piece.width)
        cs_move_piece(move, &piece, values, &mover, kind, dtype);
    if (kind != CS_KERNEL_deactivate)
        return;
    CS_EACH_LANE(own) {
        tile->sums[row * CS_TILE_COLUMNS + column][lane + own] = (float)mover.sums[0][own];
    }
}

// First along each row, then down the rows.
CS_DEVICE void cs_fold_tile(const cs_move_arguments *move, cs_tile_place at, cs_shared_tile *tile) {
    CS_EACH_THREAD(thread) {
        const int row = thread / CS_TILE_CHANNELS, channel = thread % CS_TILE_CHANNELS;
        if (row >= CS_TILE_ROWS)
            continue;
        double total = 0;
        for (int column = 0; column < CS_TILE_COLUMNS / 2; column++)
            total += tile->sums[row * CS_TILE_COLUMNS + column][channel];
        tile->row_totals[row][channel] = total;
    }
    CS_EACH_THREAD(thread) {
        if (thread >= CS_TILE_CHANNELS || at.channel + thread >= move->channels)
            continue;
        double total = 0;
        for (int row = 0; row < CS_TILE_ROWS; row++)
            total += tile->row_totals[row][thread];
        move->partial_sums[(size_t)at.index * move->channels + at.channel + thread] = total;
    }
}

CS_DEVICE void cs_filter_and_move(const cs_filtering_arguments *job, cs_block block, cs_kernel kind,
                                  cs_dtype dtype) {
    CS_SHARED cs_shared_tile tile;
    const cs_move_arguments *move = &job->move;
    const cs_tile_place at = cs_place_tile(move, block);
    CS_EACH_THREAD(thread) {
        for (int i = thread; i < CS_TILE_ROWS * CS_TILE_COLUMNS * CS_TILE_CHANNELS; i += CS_THREADS)
            tile.sums[i / CS_TILE_CHANNELS][i % CS_TILE_CHANNELS] = 0;
    }
    for (int index = 0; index < job->source_count; index++) {
        const cs_filtered_source source = job->sources[index];
        for (int first = 0; first < source.depth; first += CS_TILE_CHANNELS) {
            CS_EACH_THREAD(thread) {
                cs_stage_tile(move, &source, at, first, kind == CS_KERNEL_deactivate, thread, &tile, dtype);
            }
            cs_multiply_tile(&tile, source.kernel, kind == CS_KERNEL_deactivate, dtype);
        }
    }
    CS_EACH_THREAD(thread) {
        cs_finish_tile(move, at, thread, &tile, kind, dtype);
    }
    if (kind == CS_KERNEL_deactivate)
        cs_fold_tile(move, at, &tile);
}

CS_DEVICE void cs_kernel_filter_activate(const cs_filtering_arguments *job, cs_block block, cs_dtype dtype) {
    cs_filter_and_move(job, block, CS_KERNEL_activate, dtype);
}

CS_DEVICE void cs_kernel_filter_deactivate(const cs_filtering_arguments *job, cs_block block,
                                           cs_dtype dtype) {
    cs_filter_and_move(job, block, CS_KERNEL_deactivate, dtype);
}

#endif
