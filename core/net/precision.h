// Rounding a float to the nearest value of a 16-bit type, ties to even, for back ends that store floats.
#ifndef CS_CORE_NET_PRECISION_H
#define CS_CORE_NET_PRECISION_H

#include "core/base/numeric.h"
#include "core/net/objective.h"

#include <math.h>
#include <string.h>

CS_INLINE float cs_round_off_bits(float value, int dropped) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    bits = (bits + (1U << (dropped - 1)) - 1 + ((bits >> dropped) & 1)) >> dropped << dropped;
    float rounded;
    memcpy(&rounded, &bits, sizeof rounded);
    return isnan(value) ? value : rounded;
}

CS_INLINE float cs_round_to(cs_dtype dtype, float value) {
    if (dtype != CS_FLOAT16)
        return dtype == CS_BFLOAT16 ? cs_round_off_bits(value, 16) : value;
    float size = fabsf(value);
    if (size >= 65520.0F)
        return copysignf(INFINITY, value);
    // Below the smallest normal number the step is 2^-24, which is also a float's step at 0.5.
    return size < 6.103515625e-5F ? copysignf((size + 0.5F) - 0.5F, value) : cs_round_off_bits(value, 13);
}

#endif
