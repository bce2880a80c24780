// The functions that pointwise and reducing primitives apply, for every back end.
#ifndef CS_CORE_NET_POINTWISE_RULE_H
#define CS_CORE_NET_POINTWISE_RULE_H

#include "core/base/numeric.h"

#include <math.h>

enum { CS_FUNCTION_OPERANDS = 4 };

typedef enum {
    CS_AFFINE,  // (a - b) c + d
    CS_CHOOSE,  // b c where a <= 0, and b d elsewhere
    CS_SIGMOID, // of a
} cs_function;

CS_INLINE float cs_apply(cs_function function, float a, float b, float c, float d) {
    if (function == CS_AFFINE)
        return (a - b) * c + d;
    return function == CS_CHOOSE ? b * (a <= 0 ? c : d) : 1 / (1 + expf(-a));
}

#endif
