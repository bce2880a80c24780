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

// All buffers are aligned to planes.
CS_INLINE vec load(const float *from) {
    return *(const vec *)from;
}

CS_INLINE void store(float *to, vec value) {
    *(vec *)to = value;
}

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
