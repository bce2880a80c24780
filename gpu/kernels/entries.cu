// The kernels' entry points, climseg_NAME. Each body is compiled once for each stored type.
#include "gpu/kernels/all.h"

#define CS_ENTRY(kernel, family)                                                                             \
    extern "C" __global__ void __launch_bounds__(CS_THREADS, 2)                                              \
        climseg_##kernel(const __grid_constant__ cs_##family##_arguments arguments, int dtype) {             \
        const cs_block block = {(int)blockIdx.x, (int)blockIdx.y, (int)gridDim.x};                           \
        if (dtype == CS_BFLOAT16)                                                                            \
            cs_kernel_##kernel(&arguments, block, CS_BFLOAT16);                                              \
        else if (dtype == CS_FLOAT16)                                                                        \
            cs_kernel_##kernel(&arguments, block, CS_FLOAT16);                                               \
        else                                                                                                 \
            cs_kernel_##kernel(&arguments, block, CS_FLOAT32);                                               \
    }

CS_KERNELS(CS_ENTRY)
