// NVIDIA's libraries, loaded at run time. These lists are all that the back end asks of them. Each pointer
// takes its type from NVIDIA's header, so the compiler checks every call.
#ifndef CS_GPU_LIBRARIES_H
#define CS_GPU_LIBRARIES_H

#include "config.h"
#include "core/base/error.h"

#include <cuda.h>
#include <cudnn.h>
#if HAVE_NCCL
#include <nccl.h>
#endif

#define CS_CUDA_FUNCTIONS(X)                                                                                 \
    X(cuGetErrorString)                                                                                      \
    X(cuInit)                                                                                                \
    X(cuDeviceGetCount)                                                                                      \
    X(cuDeviceGet)                                                                                           \
    X(cuDeviceGetName)                                                                                       \
    X(cuDeviceGetAttribute)                                                                                  \
    X(cuDeviceGetPCIBusId)                                                                                   \
    X(cuDevicePrimaryCtxRetain)                                                                              \
    X(cuCtxSetCurrent)                                                                                       \
    X(cuModuleLoadData)                                                                                      \
    X(cuModuleGetFunction)                                                                                   \
    X(cuModuleUnload)                                                                                        \
    X(cuMemGetInfo)                                                                                          \
    X(cuMemAlloc)                                                                                            \
    X(cuMemFree)                                                                                             \
    X(cuMemHostAlloc)                                                                                        \
    X(cuMemFreeHost)                                                                                         \
    X(cuMemcpyHtoDAsync)                                                                                     \
    X(cuMemcpyDtoHAsync)                                                                                     \
    X(cuMemcpyDtoDAsync)                                                                                     \
    X(cuMemsetD32Async)                                                                                      \
    X(cuLaunchKernel)                                                                                        \
    X(cuStreamCreateWithPriority)                                                                            \
    X(cuStreamDestroy)                                                                                       \
    X(cuStreamQuery)                                                                                         \
    X(cuStreamSynchronize)                                                                                   \
    X(cuStreamWaitEvent)                                                                                     \
    X(cuStreamBeginCapture)                                                                                  \
    X(cuStreamEndCapture)                                                                                    \
    X(cuGraphInstantiateWithFlags)                                                                           \
    X(cuGraphLaunch)                                                                                         \
    X(cuGraphExecDestroy)                                                                                    \
    X(cuGraphDestroy)                                                                                        \
    X(cuEventCreate)                                                                                         \
    X(cuEventDestroy)                                                                                        \
    X(cuEventRecord)                                                                                         \
    X(cuEventQuery)                                                                                          \
    X(cuEventSynchronize)

#define CS_CUDNN_FUNCTIONS(X)                                                                                \
    X(cudnnGetVersion)                                                                                       \
    X(cudnnGetErrorString)                                                                                   \
    X(cudnnGetLastErrorString)                                                                               \
    X(cudnnCreate)                                                                                           \
    X(cudnnDestroy)                                                                                          \
    X(cudnnSetStream)                                                                                        \
    X(cudnnBackendCreateDescriptor)                                                                          \
    X(cudnnBackendDestroyDescriptor)                                                                         \
    X(cudnnBackendSetAttribute)                                                                              \
    X(cudnnBackendGetAttribute)                                                                              \
    X(cudnnBackendFinalize)                                                                                  \
    X(cudnnBackendExecute)

#define CS_NCCL_FUNCTIONS(X)                                                                                 \
    X(ncclGetErrorString)                                                                                    \
    X(ncclGetUniqueId)                                                                                       \
    X(ncclCommInitRank)                                                                                      \
    X(ncclCommDestroy)                                                                                       \
    X(ncclCommAbort)                                                                                         \
    X(ncclCommGetAsyncError)                                                                                 \
    X(ncclAllReduce)                                                                                         \
    X(ncclSend)                                                                                              \
    X(ncclRecv)                                                                                              \
    X(ncclGroupStart)                                                                                        \
    X(ncclGroupEnd)

// NOLINTNEXTLINE(bugprone-macro-parentheses): the second use is a member's name
#define CS_FUNCTION_POINTER(name) __typeof__(name) *name;

typedef struct {
    CS_CUDA_FUNCTIONS(CS_FUNCTION_POINTER)
    __typeof__(cuEventElapsedTime) *elapsed_time;
} cs_cuda_api;

typedef struct {
    CS_CUDNN_FUNCTIONS(CS_FUNCTION_POINTER)
} cs_cudnn_api;

// A library stays loaded until the process ends: all three keep threads and exit handlers.
bool cs_cuda_load(cs_cuda_api *api, cs_error *error);
bool cs_cudnn_load(cs_cudnn_api *api, cs_error *error);

bool cs_cuda_check(const cs_cuda_api *api, CUresult result, const char *call, cs_error *error);
bool cs_cudnn_check(const cs_cudnn_api *api, cudnnStatus_t status, const char *call, cs_error *error);

// Make a call, and are false, with the error filled, if it fails.
#define CS_CUDA(api, error, call, ...) cs_cuda_check(api, (api)->call(__VA_ARGS__), #call, error)
#define CS_CUDNN(api, error, call, ...) cs_cudnn_check(api, (api)->call(__VA_ARGS__), #call, error)

#if HAVE_NCCL
typedef struct {
    CS_NCCL_FUNCTIONS(CS_FUNCTION_POINTER)
} cs_nccl_api;

bool cs_nccl_load(cs_nccl_api *api, cs_error *error);
#endif

#endif
