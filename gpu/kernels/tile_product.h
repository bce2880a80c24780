// The convolution of one tile in shared memory: on tensor cores in 16 bits, and otherwise by plain loops.
#ifndef CS_GPU_KERNELS_TILE_PRODUCT_H
#define CS_GPU_KERNELS_TILE_PRODUCT_H

#include "gpu/kernels/values.h"

enum {
    CS_TILE_VECTORS = CS_TILE_CHANNELS / CS_LANES,
    CS_TILE_PITCH = CS_TILE_COLUMNS + CS_LARGEST_OWN_KERNEL - 1,
    CS_TILE_INPUTS = (CS_TILE_ROWS + CS_LARGEST_OWN_KERNEL - 1) * CS_TILE_PITCH * CS_TILE_CHANNELS,
    CS_TAP_WEIGHTS = CS_TILE_CHANNELS * CS_TILE_CHANNELS,
    CS_TILE_WEIGHTS = CS_LARGEST_OWN_KERNEL * CS_LARGEST_OWN_KERNEL * CS_TAP_WEIGHTS,
};

// The inputs and weights are in the stored type, with room for float32.
typedef struct __attribute__((aligned(32))) {
    float sums[CS_TILE_ROWS * CS_TILE_COLUMNS][CS_TILE_CHANNELS];
    cs_quad inputs[CS_TILE_INPUTS / 4];   // (row, CS_TILE_PITCH columns, channel), with the filter's border
    cs_quad weights[CS_TILE_WEIGHTS / 4]; // (tap, k, c)
    double row_totals[CS_TILE_ROWS][CS_TILE_CHANNELS];
} cs_shared_tile;

CS_DEVICE int cs_tile_input(int row, int column, int tap, int kernel) {
    return ((row + tap / kernel) * CS_TILE_PITCH + column + tap % kernel) * CS_TILE_CHANNELS;
}

// A thread for each pixel.
CS_DEVICE void cs_multiply_tile_plainly(cs_shared_tile *tile, int kernel, bool backward, cs_dtype dtype) {
    CS_EACH_THREAD(thread) {
        CS_NO_UNROLL
        for (int tap = 0; tap < kernel * kernel; tap++) {
            const int pixel = cs_tile_input(thread / CS_TILE_COLUMNS, thread % CS_TILE_COLUMNS, tap, kernel);
            CS_NO_UNROLL
            for (int part = 0; part < CS_TILE_CHANNELS * CS_TILE_VECTORS; part++) {
                const int k = part / CS_TILE_VECTORS, c = part % CS_TILE_VECTORS * CS_LANES;
                const cs_vector inputs = cs_load(tile->inputs,
                                                 pixel + (backward ? k / CS_LANES * CS_LANES : c), dtype),
                                weights =
                                    cs_load(tile->weights, tap * CS_TAP_WEIGHTS + part * CS_LANES, dtype);
                CS_EACH_LANE(lane) {
                    tile->sums[thread][backward ? c + lane : k] +=
                        weights.lanes[lane] * inputs.lanes[backward ? k % CS_LANES : lane];
                }
            }
        }
    }
}

#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 700
#include <mma.h>

// A warp for each row, which it takes as two matrices of 16 pixels.
template <typename stored, typename weight_order>
CS_DEVICE void cs_multiply_tile_by_warps(cs_shared_tile *tile, int kernel) {
    using namespace nvcuda::wmma;
    enum { SIDE = 16, HALVES = CS_TILE_COLUMNS / SIDE };
    static_assert(CS_THREADS == 32 * CS_TILE_ROWS && CS_TILE_CHANNELS == (int)SIDE, "a warp takes a row");
    const int row = threadIdx.x / 32;
    fragment<accumulator, SIDE, SIDE, SIDE, float> sums[HALVES];
    CS_UNROLL
    for (int part = 0; part < HALVES; part++)
        load_matrix_sync(sums[part], tile->sums[row * CS_TILE_COLUMNS + part * SIDE], SIDE, mem_row_major);
    for (int tap = 0; tap < kernel * kernel; tap++) {
        fragment<matrix_b, SIDE, SIDE, SIDE, stored, weight_order> weights;
        load_matrix_sync(weights, (const stored *)tile->weights + tap * CS_TAP_WEIGHTS, SIDE);
        CS_UNROLL
        for (int part = 0; part < HALVES; part++) {
            fragment<matrix_a, SIDE, SIDE, SIDE, stored, row_major> inputs;
            load_matrix_sync(
                inputs, (const stored *)tile->inputs + cs_tile_input(row, part * SIDE, tap, kernel), SIDE);
            mma_sync(sums[part], inputs, weights, sums[part]);
        }
    }
    CS_UNROLL
    for (int part = 0; part < HALVES; part++)
        store_matrix_sync(tile->sums[row * CS_TILE_COLUMNS + part * SIDE], sums[part], SIDE, mem_row_major);
    __syncthreads();
}

// The second matrix is (summed channel, result channel): forward that is (c, k), the weights' transpose.
template <typename stored>
CS_DEVICE void cs_multiply_tile_as(cs_shared_tile *tile, int kernel, bool backward) {
    if (backward)
        cs_multiply_tile_by_warps<stored, nvcuda::wmma::row_major>(tile, kernel);
    else
        cs_multiply_tile_by_warps<stored, nvcuda::wmma::col_major>(tile, kernel);
}
#endif

// Adds to the sums. All threads call it, outside CS_EACH_THREAD.
CS_DEVICE void cs_multiply_tile(cs_shared_tile *tile, int kernel, bool backward, cs_dtype dtype) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 700
    if (dtype == CS_FLOAT16)
        cs_multiply_tile_as<__half>(tile, kernel, backward);
    else
#if __CUDA_ARCH__ >= 800
        if (dtype == CS_BFLOAT16)
        cs_multiply_tile_as<__nv_bfloat16>(tile, kernel, backward);
    else
#endif
#endif
        cs_multiply_tile_plainly(tile, kernel, backward, dtype);
}

#endif
