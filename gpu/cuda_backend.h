// The GPU back end. These exist in every build. NVIDIA's libraries are loaded on first use and never
// linked, so a program starts without them, and pays nothing for them on the CPU.
#ifndef CS_GPU_CUDA_BACKEND_H
#define CS_GPU_CUDA_BACKEND_H

#include "core/net/pixel_backend.h"

// Takes the GPU of this rank's place on its node. CS_DTYPE_AUTO becomes bfloat16, or float16 on a GPU
// that has none. With `plan_only` it needs no GPU.
cs_backend_factory cs_cuda_backend_create;

// NULL on failure.
cs_pixel_backend *cs_cuda_pixel_backend_create(const cs_world *world, cs_error *error);

// Whether this rank has a driver, a GPU and cuDNN that all work with this build. `world` may be NULL.
// Not collective.
bool cs_cuda_usable(const cs_world *world, cs_error *why_not);

// The calling thread's context. Both leave alone a process that has not loaded the driver, where it is NULL.
void *cs_cuda_current_context(void);
void cs_cuda_make_current(void *context);

// Whether Slurm or the environment gave this job GPUs.
bool cs_cuda_job_has_gpus(void);

#endif
