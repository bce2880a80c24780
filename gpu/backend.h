// The GPU back end, for the other files of this folder.
#ifndef CS_GPU_BACKEND_H
#define CS_GPU_BACKEND_H

#include "gpu/executor.h"

// Of a back end that cs_cuda_backend_create made.
cs_executor *cs_cuda_executor(cs_backend *backend);

#endif
