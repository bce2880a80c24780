// Gives each convolution of a plan its engine, and runs them.
#ifndef CS_GPU_TUNER_H
#define CS_GPU_TUNER_H

#include "gpu/device.h"
#include "gpu/plan/plan.h"

typedef struct {
    cs_convolution shape;
    cs_engine engine;
} cs_choice;

typedef struct {
    cs_device *device;
    const cs_plan *plan;
    cs_choice *choices; // one for each distinct shape
    int choice_count;
    int *choice_of_step;
    cudnnBackendDescriptor_t *bindings; // by step
    CUdeviceptr workspace;              // for all of them, since they run one after another
    size_t workspace_bytes;
    CUevent start, stop;
    bool timed;
} cs_tuner;

// Runs every engine that it keeps at least once, so that none loads its code during a capture. That
// overwrites the plan's buffers. cs_tuner_free is safe after a failure, and on zeros.
bool cs_tuner_choose(cs_tuner *tuner, cs_device *device, const cs_plan *plan, cs_error *error);
void cs_tuner_free(cs_tuner *tuner);

// Queues a step's convolution on the compute stream.
bool cs_tuner_convolve(const cs_tuner *tuner, int step, cs_error *error);

#endif
