#include "gpu/clock.h"

// The two clocks drift apart, and CUDA gives an interval only as a float.
static const double ANCHOR_LIFE_S = 1;

static bool drop_anchor(cs_gpu_clock *clock, cs_error *error) {
    const cs_device *device = clock->device;
    bool ok = CS_DRIVER(device, error, cuEventRecord, clock->anchor, device->streams[CS_STREAM_CLOCK]) &&
              CS_DRIVER(device, error, cuEventSynchronize, clock->anchor);
    clock->anchor_time = cs_now();
    return ok;
}

// A failure here means that the device has failed, which the back end's next call reports.
static void mark(void *context, int slot) {
    const cs_gpu_clock *clock = context;
    (void)clock->device->api.cuEventRecord(clock->marks[slot], clock->device->streams[CS_STREAM_COMPUTE]);
}

static bool read_mark(void *context, int slot, bool wait, double *seconds) {
    cs_gpu_clock *clock = context;
    const cs_cuda_api *api = &clock->device->api;
    if ((wait ? api->cuEventSynchronize : api->cuEventQuery)(clock->marks[slot]) != CUDA_SUCCESS)
        return false;
    cs_error unreported;
    if (cs_now() - clock->anchor_time > ANCHOR_LIFE_S && !drop_anchor(clock, &unreported))
        return false;
    float milliseconds; // negative for a mark before the anchor
    if (api->elapsed_time(&milliseconds, clock->anchor, clock->marks[slot]) != CUDA_SUCCESS)
        return false;
    *seconds = clock->anchor_time + 1e-3 * milliseconds;
    return true;
}

bool cs_gpu_clock_start(cs_gpu_clock *clock, cs_device *device, cs_error *error) {
    *clock = (cs_gpu_clock){.face = {clock, mark, read_mark}, .device = device};
    for (int slot = 0; slot < CS_DEVICE_CLOCK_SLOTS; slot++)
        if (!cs_device_new_event(device, CS_EVENT_TIMES, &clock->marks[slot], error))
            return false;
    return cs_device_new_event(device, CS_EVENT_TIMES, &clock->anchor, error) && drop_anchor(clock, error);
}
