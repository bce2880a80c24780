// Vectors of LANES values, in the compiler's own notation.
#ifndef CS_CPU_TUNED_KERNELS_VECTOR_H
#define CS_CPU_TUNED_KERNELS_VECTOR_H

#include "cpu/tuned/vector_kernels.h"

typedef float vec __attribute__((vector_size(4 * LANES)));
typedef int32_t vec_mask __attribute__((vector_size(4 * LANES)));
typedef uint32_t vec_bits __attribute__((vector_size(4 * LANES)));

enum { PLANE_VECS = CS_PLANE / LANES };

#define UNROLL _Pragma("GCC unroll 16")
#define ALIGNED _Alignas(64)

// Buffers are aligned to planes, but not the pixels of a narrow tensor. What follows one of those fills the
// rest of a vector, and must not count.
typedef float loose_vec __attribute__((vector_size(4 * LANES), aligned(4)));
typedef float quad __attribute__((vector_size(4 * CS_NARROW)));

CS_INLINE vec load(const float *from) {
    return *(const loose_vec *)from;
}

CS_INLINE void store(float *to, vec value) {
    *(loose_vec *)to = value;
}

CS_INLINE vec_mask lane_numbers(void) {
    static const int32_t ALIGNED numbers[CS_PLANE] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    return *(const vec_mask *)numbers;
}

// The lanes of a plane's vector `v` that hold one of its channels.
CS_INLINE vec_mask real_lanes(int v, int channels) {
    return lane_numbers() < channels - v * LANES;
}

// STREAM writes past the cache, which spares reading the line first. END_STREAMS lets other threads see that.
#ifndef STREAM
#define STREAM(to, value) (*(vec *)(to) = (value))
#define END_STREAMS()
#endif

CS_INLINE vec splat(float value) {
    return value - (vec){0};
}

CS_INLINE vec only_where(vec_mask mask, vec value) {
    return (vec)(mask & (vec_mask)value);
}

CS_INLINE vec magnitude(vec value) {
    return (vec)((vec_mask)value & INT32_MAX);
}

CS_INLINE vec choose(vec_mask mask, vec yes, vec no) {
    return (vec)((mask & (vec_mask)yes) | (~mask & (vec_mask)no));
}

#endif
