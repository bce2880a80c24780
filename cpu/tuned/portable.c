// The vector kernels for any processor: 128 bits, which is SSE2 on x86.
#include "cpu/tuned/vector_kernels.h"

#define LANES 4
#define PRODUCT_ROWS 4
#include "cpu/tuned/kernels/all.h"

const cs_vector_kernels cs_portable_kernels = VECTOR_KERNELS("128-bit vectors");
