// The body cs_kernel_NAME of every kernel in CS_KERNELS.
#ifndef CS_GPU_KERNELS_ALL_H
#define CS_GPU_KERNELS_ALL_H

#include "gpu/kernels/channels.h"
#include "gpu/kernels/filtering.h"
#include "gpu/kernels/loss.h"
#include "gpu/kernels/move.h"
#include "gpu/kernels/pixels.h"
#include "gpu/kernels/primitives.h"
#include "gpu/kernels/update.h"

#endif
