// The vector kernels for Arm's NEON: 24 of the 32 registers hold a product's sums.
#include "cpu/tuned/vector_kernels.h"

#ifdef __aarch64__
#define LANES 4
#define PRODUCT_ROWS 6
#include "cpu/tuned/kernels/all.h"

const cs_vector_kernels cs_neon_kernels = VECTOR_KERNELS("NEON");
#endif
