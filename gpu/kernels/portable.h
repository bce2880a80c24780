// The dialect of the kernels: C that nvcc compiles for a GPU and the tests compile for the host. This file
// and tile_product.h hold all that differs between the two.
//
// A kernel is a function of one block. Its threads exist only inside CS_EACH_THREAD, which ends in a
// barrier, so it must not be left by `break` or `return`. They hand results on through CS_SHARED arrays.
#ifndef CS_GPU_KERNELS_PORTABLE_H
#define CS_GPU_KERNELS_PORTABLE_H

#include "gpu/kernels/arguments.h"

#include <string.h>

// Where a block stands in its launch.
typedef struct {
    int x, y, count; // count is the number of values of x
} cs_block;

#ifdef __CUDACC__
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#define CS_DEVICE static __device__ __forceinline__
#define CS_SHARED __shared__
#define CS_UNROLL _Pragma("unroll")
#define CS_NO_UNROLL _Pragma("unroll 1")
#define CS_EACH_THREAD(thread) for (int thread = threadIdx.x, once = 1; once; once = 0, __syncthreads())
#define CS_ATOMIC_COUNT(counter) atomicAdd(counter, 1U)
#define CS_ATOMIC_ADD(int64, amount) atomicAdd((unsigned long long *)(int64), (unsigned long long)(amount))

typedef uint4 cs_quad;

CS_DEVICE float cs_widen(uint16_t bits, cs_dtype dtype) {
    return dtype == CS_FLOAT16 ? __half2float(__ushort_as_half(bits))
                               : __bfloat162float(__ushort_as_bfloat16(bits));
}

CS_DEVICE uint16_t cs_narrow(float value, cs_dtype dtype) {
    return dtype == CS_FLOAT16 ? __half_as_ushort(__float2half_rn(value))
                               : __bfloat16_as_ushort(__float2bfloat16_rn(value));
}
#else
#include "core/net/precision.h"

#define CS_DEVICE static inline
#define CS_SHARED
#define CS_UNROLL
#define CS_NO_UNROLL
// In a scrambled order, so that a thread which counts on another's work gets a wrong result.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define CS_EACH_THREAD(thread)                                                                               \
    for (int turn = 0, thread = 77; turn < CS_THREADS; turn++, thread = (thread + 167) % CS_THREADS)
// NOLINTEND(bugprone-macro-parentheses)
#define CS_ATOMIC_COUNT(counter) (++*(counter))
#define CS_ATOMIC_ADD(int64, amount) (*(int64) += (amount))

// Aligned as the GPU demands, so that UBSan reports what would fault there.
typedef struct __attribute__((aligned(16), may_alias)) {
    uint32_t x, y, z, w;
} cs_quad;

// Moved to a float's bits, a float16 is too small by the difference of the two exponents' biases.
CS_DEVICE float cs_widen(uint16_t bits, cs_dtype dtype) {
    uint32_t wide = (uint32_t)bits << 16;
    if (dtype == CS_FLOAT16)
        wide = (wide & 0x80000000) | (bits & 0x7FFFU) << 13 | ((bits & 0x7C00) == 0x7C00 ? 0x7F800000 : 0);
    float value;
    memcpy(&value, &wide, sizeof value);
    return dtype == CS_FLOAT16 ? value * 0x1p112F : value;
}

CS_DEVICE uint16_t cs_narrow(float value, cs_dtype dtype) {
    if (isnan(value))
        return 0x7FFF;
    float rounded = cs_round_to(dtype, value) * (dtype == CS_FLOAT16 ? 0x1p-112F : 1);
    uint32_t wide;
    memcpy(&wide, &rounded, sizeof wide);
    return (uint16_t)(dtype == CS_FLOAT16 ? (wide >> 16 & 0x8000) | (wide >> 13 & 0x7FFF) : wide >> 16);
}
#endif

#endif
