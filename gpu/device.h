// One GPU: its choice, the kernels on it, its streams, and everything that was allocated there.
#ifndef CS_GPU_DEVICE_H
#define CS_GPU_DEVICE_H

#include "core/base/memory.h"
#include "core/base/world.h"
#include "gpu/engines.h"
#include "gpu/kernels/arguments.h"

typedef enum {
    CS_STREAM_COMPUTE,
    CS_STREAM_UPLOAD,
    CS_STREAM_DOWNLOAD,
    CS_STREAM_NETWORK, // all NCCL calls share it, so that no two communicators ever wait for each other
    CS_STREAM_CLOCK,   // stays idle
    CS_STREAMS
} cs_stream;

typedef struct {
    cs_cuda_api api;
    cs_cudnn cudnn;
    CUcontext context;
    char name[96], bus[32];
    int ordinal, capability, multiprocessors; // capability 90 is 9.0
    CUmodule module;
    CUfunction kernels[CS_KERNEL_COUNT];
    CUstream streams[CS_STREAMS];
    struct cs_owned *owned;
    int owned_count;
    size_t device_bytes, pinned_bytes; // allocated so far
} cs_device;

// A driver call that is false, with the error filled, if it fails.
#define CS_DRIVER(device, error, ...) CS_CUDA(&(device)->api, error, __VA_ARGS__)

// Loads the driver and the kernels, and makes this rank's GPU current for the calling thread. Without a world
// that is the first GPU. Closing is safe after a failure, and on zeros.
bool cs_device_open(cs_device *device, const cs_world *world, cs_error *error);
bool cs_device_start_cudnn(cs_device *device, cs_error *error);
void cs_device_close(cs_device *device);

typedef enum {
    CS_EVENT_ORDERS, // for streams, and for short waits of the host, which spins
    CS_EVENT_WAKES,  // the host sleeps on it, and leaves its core to the readers
    CS_EVENT_TIMES,
} cs_event_use;

// Closing releases all three.
bool cs_device_allocate(cs_device *device, size_t bytes, char **address, cs_error *error);
bool cs_device_pin(cs_device *device, size_t bytes, char **memory, cs_error *error);
bool cs_device_new_event(cs_device *device, cs_event_use use, CUevent *event, cs_error *error);

// The same two kinds of memory, for blocks that are given back sooner. That waits for all streams.
cs_allocator cs_device_allocator(cs_device *device);
cs_allocator cs_device_pinned_allocator(cs_device *device);

static inline CUdeviceptr cs_device_pointer(const void *address) {
    return (CUdeviceptr)(uintptr_t)address;
}

// These queue work on the compute stream.
bool cs_device_launch(const cs_device *device, const cs_launch *launch, cs_dtype dtype, cs_error *error);
bool cs_device_fill(const cs_device *device, void *address, uint32_t word, size_t bytes, cs_error *error);

// Makes `later` wait for what `earlier` has been given so far. It uses up `event`'s last record.
bool cs_device_order(const cs_device *device, cs_stream earlier, cs_stream later, CUevent event,
                     cs_error *error);

// Between these two, the compute stream's work is recorded and not run. `recorded` says whether all went
// well in between; the capture ends either way. The caller destroys the graph.
bool cs_device_begin_graph(const cs_device *device, cs_error *error);
bool cs_device_end_graph(const cs_device *device, bool recorded, CUgraphExec *graph, cs_error *error);

// These follow the compute stream's work, and wait.
bool cs_device_write(const cs_device *device, void *address, const void *data, size_t bytes, cs_error *error);
bool cs_device_read(const cs_device *device, const void *address, void *data, size_t bytes, cs_error *error);
bool cs_device_wait(const cs_device *device, cs_stream stream, cs_error *error);

// Waits for all streams. A failure has been reported by the call that met it, or will be by the next.
void cs_device_drain(const cs_device *device);

#endif
