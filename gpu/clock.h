// When the GPU reached a point in its work, on the host's clock.
#ifndef CS_GPU_CLOCK_H
#define CS_GPU_CLOCK_H

#include "core/base/region.h"
#include "gpu/device.h"

typedef struct {
    struct cs_device_clock face;
    const cs_device *device;
    CUevent marks[CS_DEVICE_CLOCK_SLOTS];
    CUevent anchor; // a moment that both clocks know
    double anchor_time;
} cs_gpu_clock;

// The device owns the events. The clock must stay at its address.
bool cs_gpu_clock_start(cs_gpu_clock *clock, cs_device *device, cs_error *error);

#endif
