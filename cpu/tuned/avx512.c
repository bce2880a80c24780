// The vector kernels for AVX-512: a plane is one register.
#include "cpu/tuned/vector_kernels.h"

#ifdef __x86_64__
#include <immintrin.h>

#ifdef __clang__
#pragma clang attribute push(__attribute__((target("avx512f,avx512dq,avx512vl,avx512bw,avx2,fma"))),         \
                             apply_to = function)
#else
#pragma GCC target("avx512f,avx512dq,avx512vl,avx512bw,avx2,fma")
#endif

#define LANES 16
#define PRODUCT_ROWS 12
#define STREAM _mm512_stream_ps
#define END_STREAMS _mm_sfence
#include "cpu/tuned/kernels/all.h"

const cs_vector_kernels cs_avx512_kernels = VECTOR_KERNELS("AVX-512");

#ifdef __clang__
#pragma clang attribute pop
#endif
#endif
