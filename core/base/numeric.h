// Small arithmetic shared by host code and GPU kernels.
#ifndef CS_CORE_BASE_NUMERIC_H
#define CS_CORE_BASE_NUMERIC_H

#ifdef __CUDACC__
#define CS_INLINE static inline __host__ __device__
#else
#define CS_INLINE static inline __attribute__((always_inline))
#endif

#define CS_COUNT(array) ((int)(sizeof(array) / sizeof((array)[0])))
#define CS_MIN(a, b) ((a) < (b) ? (a) : (b))
#define CS_MAX(a, b) ((a) > (b) ? (a) : (b))
#define CS_CEIL_DIV(a, b) (((a) + (b)-1) / (b))
#define CS_ROUND_UP(a, b) (CS_CEIL_DIV(a, b) * (b))

// The index in 0..size-1 that `index` has on a ring.
CS_INLINE int cs_wrap(int index, int size) {
    int rest = index % size;
    return rest < 0 ? rest + size : rest;
}

#endif
