// cuDNN's backend API: from a convolution to the engines that can run it.
#ifndef CS_GPU_ENGINES_H
#define CS_GPU_ENGINES_H

#include "gpu/libraries.h"
#include "gpu/plan/convolution.h"

// What cuDNN plans for: the GPU of a handle, or else one that is only described.
typedef struct {
    cs_cudnn_api api;
    cudnnHandle_t handle;
    cudnnBackendDescriptor_t described_device;
} cs_cudnn;

// Takes cuDNN's JSON form of a GPU's properties. The caller destroys `described_device`.
bool cs_cudnn_describe_device(cs_cudnn *cudnn, const char *json, cs_error *error);

typedef struct {
    cudnnBackendDescriptor_t configuration, plan;
    int64_t index; // cuDNN's number for the engine
    size_t workspace_bytes;
    bool tensor_cores, last_resort;
} cs_engine;

enum { CS_MAX_ENGINES = 8 };

typedef struct {
    cs_engine engines[CS_MAX_ENGINES];
    int count;
} cs_engine_list;

// Finds 1 to `wanted` engines, in the order of cuDNN's heuristics. They sum in float32 and, if
// `deterministic`, repeat their bits and do not round float32 to TF32. Those without tensor cores, with a
// large workspace or with run-time compilation come only where there are no others.
bool cs_engines_find(const cs_cudnn *cudnn, const cs_convolution *shape, bool deterministic, int wanted,
                     cs_engine_list *found, cs_error *error);
void cs_engine_free(const cs_cudnn *cudnn, cs_engine *engine);

// Makes the variant pack that ties an engine to addresses. The caller destroys it, also after a failure.
bool cs_engine_bind(const cs_cudnn *cudnn, const cs_convolution_data *data, void *workspace,
                    cudnnBackendDescriptor_t *binding, cs_error *error);

// Takes a null descriptor too, and leaves one.
void cs_descriptor_free(const cs_cudnn *cudnn, cudnnBackendDescriptor_t *descriptor);

#endif
