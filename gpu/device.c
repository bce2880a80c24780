#include "gpu/device.h"

#include "core/base/memory.h"

#include <stdlib.h>

extern const unsigned long long cs_kernel_image[]; // made by nvcc and bin2c

struct cs_owned {
    CUdeviceptr memory;
    void *pinned;
    CUevent event;
};

static bool start_driver(cs_device *device, int *count, cs_error *error) {
    if (!cs_cuda_load(&device->api, error))
        return false;
    CUresult started = device->api.cuInit(0);
    if (started == CUDA_ERROR_NO_DEVICE)
        *count = 0;
    else if (!cs_cuda_check(&device->api, started, "cuInit", error) ||
             !CS_DRIVER(device, error, cuDeviceGetCount, count))
        return false;
    return *count > 0 ||
           cs_fail(error, "the NVIDIA driver shows no GPU; ask for one (sbatch --gpus-per-node), "
                          "and check CUDA_VISIBLE_DEVICES");
}

// Where Slurm shows each task one GPU, the remainder is 0 and picks that one.
static bool choose(cs_device *device, const cs_world *world, int count, CUdevice *chosen, cs_error *error) {
    device->ordinal = world ? world->node_rank % count : 0;
    return CS_DRIVER(device, error, cuDeviceGet, chosen, device->ordinal);
}

// The context is never released: cuDNN and NCCL keep state in it, and making it again is slow.
static bool enter(cs_device *device, CUdevice chosen, cs_error *error) {
    int major = 0, minor = 0;
    bool ok = CS_DRIVER(device, error, cuDeviceGetName, device->name, sizeof device->name, chosen) &&
              CS_DRIVER(device, error, cuDeviceGetPCIBusId, device->bus, sizeof device->bus, chosen) &&
              CS_DRIVER(device, error, cuDeviceGetAttribute, &major,
                        CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, chosen) &&
              CS_DRIVER(device, error, cuDeviceGetAttribute, &minor,
                        CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, chosen) &&
              CS_DRIVER(device, error, cuDeviceGetAttribute, &device->multiprocessors,
                        CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, chosen);
    device->capability = 10 * major + minor;
    if (ok && !CS_DRIVER(device, error, cuDevicePrimaryCtxRetain, &device->context, chosen))
        return cs_fail(error,
                       "GPU %d is not available (%s); if it takes one process only, run one rank a GPU",
                       device->ordinal, error->message);
    return ok && CS_DRIVER(device, error, cuCtxSetCurrent, device->context);
}

static bool load_kernels(cs_device *device, cs_error *error) {
#define KERNEL_NAME(kernel, family) "climseg_" #kernel,
    static const char *const names[] = {CS_KERNELS(KERNEL_NAME)};
    if (!CS_DRIVER(device, error, cuModuleLoadData, &device->module, cs_kernel_image))
        return cs_fail(error, "the kernels do not load on the %s (%s); configure with CUDA_ARCHS=%d",
                       device->name, error->message, device->capability);
    for (int kernel = 0; kernel < CS_KERNEL_COUNT; kernel++)
        if (!CS_DRIVER(device, error, cuModuleGetFunction, &device->kernels[kernel], device->module,
                       names[kernel]))
            return false;
    return true;
}

static bool start_streams(cs_device *device, cs_error *error) {
    // The network's few blocks go first, or a bucket would wait for the backward pass that it should overlap.
    for (int stream = 0; stream < CS_STREAMS; stream++)
        if (!CS_DRIVER(device, error, cuStreamCreateWithPriority, &device->streams[stream],
                       CU_STREAM_NON_BLOCKING, stream == CS_STREAM_NETWORK ? -1 : 0))
            return false;
    return true;
}

bool cs_device_start_cudnn(cs_device *device, cs_error *error) {
    cs_cudnn *cudnn = &device->cudnn;
    if (!cs_cudnn_load(&cudnn->api, error))
        return false;
    if (!CS_CUDNN(&cudnn->api, error, cudnnCreate, &cudnn->handle)) {
        cudnn->handle = NULL;
        return cs_fail(error, "cuDNN does not start on the %s (%s); use a cuDNN built for the driver's CUDA",
                       device->name, error->message);
    }
    return CS_CUDNN(&cudnn->api, error, cudnnSetStream, cudnn->handle, device->streams[CS_STREAM_COMPUTE]);
}

bool cs_device_open(cs_device *device, const cs_world *world, cs_error *error) {
    *device = (cs_device){0};
    int count = 0;
    CUdevice chosen = 0;
    return start_driver(device, &count, error) && choose(device, world, count, &chosen, error) &&
           enter(device, chosen, error) && load_kernels(device, error) && start_streams(device, error);
}

void cs_device_drain(const cs_device *device) {
    for (int stream = 0; stream < CS_STREAMS; stream++)
        if (device->streams[stream])
            (void)device->api.cuStreamSynchronize(device->streams[stream]);
}

// Results are ignored: after a fault on the device every call fails, and the fault has been reported.
static void release(const cs_cuda_api *api, const struct cs_owned *owned) {
    if (owned->memory)
        (void)api->cuMemFree(owned->memory);
    if (owned->pinned)
        (void)api->cuMemFreeHost(owned->pinned);
    if (owned->event)
        (void)api->cuEventDestroy(owned->event);
}

void cs_device_close(cs_device *device) {
    const cs_cuda_api *api = &device->api;
    if (device->cudnn.handle)
        (void)device->cudnn.api.cudnnDestroy(device->cudnn.handle);
    for (int i = 0; i < device->owned_count; i++)
        release(api, &device->owned[i]);
    for (int stream = 0; stream < CS_STREAMS; stream++)
        if (device->streams[stream])
            (void)api->cuStreamDestroy(device->streams[stream]);
    if (device->module)
        (void)api->cuModuleUnload(device->module);
    free(device->owned);
    *device = (cs_device){0};
}

// First, so that nothing is ever taken that cannot be entered.
static void make_room_to_own(cs_device *device) {
    device->owned = cs_resize(device->owned, device->owned_count + 1, sizeof *device->owned);
}

static void own(cs_device *device, struct cs_owned owned) {
    device->owned[device->owned_count++] = owned;
}

bool cs_device_allocate(cs_device *device, size_t bytes, char **address, cs_error *error) {
    make_room_to_own(device);
    CUdeviceptr memory = 0;
    CUresult result = device->api.cuMemAlloc(&memory, CS_MAX(bytes, 1));
    size_t room = 0, total = 0;
    if (result == CUDA_ERROR_OUT_OF_MEMORY && CS_DRIVER(device, error, cuMemGetInfo, &room, &total))
        return cs_fail(
            error,
            "the network on this grid needs %.2f GiB of GPU memory, but only %.2f of the %s's %.2f GiB "
            "are free; choose a 16-bit --dtype, a smaller --batch or network, one rank a GPU, or "
            "--spatial-partitions",
            (double)(device->device_bytes + bytes) / 0x1p30, (double)(device->device_bytes + room) / 0x1p30,
            device->name, (double)total / 0x1p30);
    if (!cs_cuda_check(&device->api, result, "cuMemAlloc", error))
        return false;
    own(device, (struct cs_owned){.memory = memory});
    device->device_bytes += bytes;
    *address = (char *)(uintptr_t)memory;
    return true;
}

bool cs_device_pin(cs_device *device, size_t bytes, char **memory, cs_error *error) {
    make_room_to_own(device);
    void *pinned = NULL;
    if (!CS_DRIVER(device, error, cuMemHostAlloc, &pinned, CS_MAX(bytes, 1), 0))
        return cs_fail(error, "cannot pin %.0f MiB of host memory (%s); give the job more memory",
                       (double)bytes / 0x1p20, error->message);
    own(device, (struct cs_owned){.pinned = pinned});
    device->pinned_bytes += bytes;
    *memory = pinned;
    return true;
}

static void *take_memory(void *device, size_t bytes, cs_error *error) {
    char *address = NULL;
    return cs_device_allocate(device, bytes, &address, error) ? address : NULL;
}

static void *take_pinned(void *device, size_t bytes, cs_error *error) {
    char *memory = NULL;
    return cs_device_pin(device, bytes, &memory, error) ? memory : NULL;
}

static void give_back(void *context, void *block, size_t bytes) {
    cs_device *device = context;
    struct cs_owned *owned = device->owned;
    while (owned->pinned != block && owned->memory != cs_device_pointer(block))
        owned++;
    cs_device_drain(device);
    release(&device->api, owned);
    *(owned->pinned ? &device->pinned_bytes : &device->device_bytes) -= bytes;
    *owned = device->owned[--device->owned_count];
}

cs_allocator cs_device_allocator(cs_device *device) {
    return (cs_allocator){device, take_memory, give_back};
}

cs_allocator cs_device_pinned_allocator(cs_device *device) {
    return (cs_allocator){device, take_pinned, give_back};
}

bool cs_device_new_event(cs_device *device, cs_event_use use, CUevent *event, cs_error *error) {
    static const unsigned FLAGS[] = {[CS_EVENT_ORDERS] = CU_EVENT_DISABLE_TIMING,
                                     [CS_EVENT_WAKES] = CU_EVENT_DISABLE_TIMING | CU_EVENT_BLOCKING_SYNC,
                                     [CS_EVENT_TIMES] = CU_EVENT_DEFAULT};
    make_room_to_own(device);
    if (!CS_DRIVER(device, error, cuEventCreate, event, FLAGS[use]))
        return false;
    own(device, (struct cs_owned){.event = *event});
    return true;
}

bool cs_device_launch(const cs_device *device, const cs_launch *launch, cs_dtype dtype, cs_error *error) {
    int stored_type = dtype;
    void *parameters[] = {(void *)&launch->arguments, &stored_type};
    return CS_DRIVER(device, error, cuLaunchKernel, device->kernels[launch->kernel], launch->blocks_x,
                     launch->blocks_y, 1, CS_THREADS, 1, 1, 0, device->streams[CS_STREAM_COMPUTE], parameters,
                     NULL);
}

bool cs_device_fill(const cs_device *device, void *address, uint32_t word, size_t bytes, cs_error *error) {
    return bytes < sizeof word || CS_DRIVER(device, error, cuMemsetD32Async, cs_device_pointer(address), word,
                                            bytes / sizeof word, device->streams[CS_STREAM_COMPUTE]);
}

bool cs_device_order(const cs_device *device, cs_stream earlier, cs_stream later, CUevent event,
                     cs_error *error) {
    return CS_DRIVER(device, error, cuEventRecord, event, device->streams[earlier]) &&
           CS_DRIVER(device, error, cuStreamWaitEvent, device->streams[later], event, 0);
}

// Relaxed, so that what a library or another thread does beside this stream cannot break the capture.
bool cs_device_begin_graph(const cs_device *device, cs_error *error) {
    return CS_DRIVER(device, error, cuStreamBeginCapture, device->streams[CS_STREAM_COMPUTE],
                     CU_STREAM_CAPTURE_MODE_RELAXED);
}

bool cs_device_end_graph(const cs_device *device, bool recorded, CUgraphExec *graph, cs_error *error) {
    CUgraph captured = NULL;
    CUresult ended = device->api.cuStreamEndCapture(device->streams[CS_STREAM_COMPUTE], &captured);
    bool ok = recorded && cs_cuda_check(&device->api, ended, "cuStreamEndCapture", error) &&
              CS_DRIVER(device, error, cuGraphInstantiateWithFlags, graph, captured, 0);
    if (captured)
        (void)device->api.cuGraphDestroy(captured);
    if (!ok)
        *graph = NULL;
    return ok || cs_fail(error, "%s; try --no-graphs", error->message);
}

bool cs_device_wait(const cs_device *device, cs_stream stream, cs_error *error) {
    return CS_DRIVER(device, error, cuStreamSynchronize, device->streams[stream]);
}

bool cs_device_write(const cs_device *device, void *address, const void *data, size_t bytes,
                     cs_error *error) {
    return CS_DRIVER(device, error, cuMemcpyHtoDAsync, cs_device_pointer(address), data, bytes,
                     device->streams[CS_STREAM_COMPUTE]) &&
           cs_device_wait(device, CS_STREAM_COMPUTE, error);
}

bool cs_device_read(const cs_device *device, const void *address, void *data, size_t bytes, cs_error *error) {
    return CS_DRIVER(device, error, cuMemcpyDtoHAsync, data, cs_device_pointer(address), bytes,
                     device->streams[CS_STREAM_COMPUTE]) &&
           cs_device_wait(device, CS_STREAM_COMPUTE, error);
}
