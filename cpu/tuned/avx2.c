// The vector kernels for AVX2: 12 of the 16 registers hold a product's sums.
#include "cpu/tuned/vector_kernels.h"

#ifdef __x86_64__
#include <immintrin.h>

#ifdef __clang__
#pragma clang attribute push(__attribute__((target("avx2,fma"))), apply_to = function)
#else
#pragma GCC target("avx2,fma")
#endif

#define LANES 8
#define PRODUCT_ROWS 6
#define STREAM _mm256_stream_ps
#define END_STREAMS _mm_sfence
#include "cpu/tuned/kernels/all.h"

const cs_vector_kernels cs_avx2_kernels = VECTOR_KERNELS("AVX2");

#ifdef __clang__
#pragma clang attribute pop
#endif
#endif
