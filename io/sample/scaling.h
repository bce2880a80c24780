// The arithmetic of normalisation, shared by the reader's fused loop and cs_normalize so that they agree
// bit for bit.
#ifndef CS_IO_SAMPLE_SCALING_H
#define CS_IO_SAMPLE_SCALING_H

#include "io/sample/normalization.h"

#include <math.h>

// Compiles a loop for AVX2 as well, chosen at run time.
#if defined(__x86_64__) && defined(__GNUC__) && !defined(__clang__) && !defined(__SANITIZE_THREAD__)
#define CS_READER_LOOP __attribute__((target_clones("avx2", "default"), optimize("no-trapping-math")))
#else
#define CS_READER_LOOP
#endif

// A value becomes (value - shift) * factor, and a missing one `fill`.
typedef struct {
    float shift, factor, fill;
} cs_scaling;

// A NULL range keeps physical values.
static inline cs_scaling cs_scaling_of(const cs_normalization *range, int channel) {
    if (!range)
        return (cs_scaling){0, 1, NAN};
    double span = (double)range->max[channel] - range->min[channel];
    float factor = span > 0 ? (float)(1 / span) : 0;
    return factor > 0 && isfinite(factor) ? (cs_scaling){range->min[channel], factor, 0}
                                          : (cs_scaling){0, 0, 0};
}

#endif
