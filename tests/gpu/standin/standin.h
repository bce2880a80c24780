// A stand-in for NVIDIA's driver, cuDNN and NCCL, for tests only. It is one library under their three names,
// so the real programs run on it unchanged. Kernels run from their own source, and convolutions are plain
// loops over the descriptors' values. It is as hostile as CUDA's rules allow: work runs as late or as early
// as it may, fresh memory holds NaNs, and a broken rule ends the process.
//
// The environment sets the scene:
//   CUDA_VISIBLE_DEVICES  the GPUs, as a list of numbers (0)
//   STANDIN_DRIVER        the CUDA version that the driver runs, such as 12040
//   STANDIN_CAPABILITY    such as 75 (90)
//   STANDIN_MEMORY_MIB    (4096)
//   STANDIN_SLOW_ENGINE   an engine that seems to take very long
//   STANDIN_WRONG         1 makes convolutions wrong by a fifth, on STANDIN_WRONG_GPU (0)
//   STANDIN_BROKEN_NCCL_RANK  a rank on which NCCL fails to start
//   STANDIN_LOST_NCCL_RANK    a rank whose fourth NCCL sum never ends, and shows an asynchronous error
//   STANDIN_PACE_MS       the time of a pass in the paced mode, which pace.c describes
//   STANDIN_COUNTS        1 prints at exit how often the host waited, and how often that drained the device
#ifndef CS_TESTS_GPU_STANDIN_H
#define CS_TESTS_GPU_STANDIN_H

#include "gpu/kernels/arguments.h"

#include <cuda.h>
#include <stdbool.h>
#include <stddef.h>

// What the library was asked to do so far. A test finds standin_tally with dlsym.
typedef struct {
    long waits, allocations, graph_launches, direct_launches, nccl_calls;
    long live_objects;
    int last_engine;
} standin_counts;

standin_counts *standin_tally(void);

// The engines that cuDNN's stand-in proposes, in this order. Only the last three are fit to be chosen.
enum {
    STANDIN_SLOPPY_ENGINE,
    STANDIN_COMPILED_ENGINE,
    STANDIN_GREEDY_ENGINE,
    STANDIN_UNSUPPORTED_ENGINE,
    STANDIN_FAILING_ENGINE,
    STANDIN_UNREPEATABLE_ENGINE,
    STANDIN_TENSOR_ENGINE,
    STANDIN_PLAIN_ENGINE,
    STANDIN_ENGINES
};

// The rest is for the library's own parts.

#define STANDIN_REQUIRE(rule) ((rule) ? (void)0 : standin_broken(#rule, __func__))
_Noreturn void standin_broken(const char *rule, const char *function);

long standin_setting(const char *name, long otherwise);
void *standin_new(size_t bytes); // zeroed, and counted among the live objects
void standin_delete(void *object);

int standin_current_gpu(void); // its number in CUDA_VISIBLE_DEVICES

bool standin_on_device(const void *address, size_t bytes);
size_t standin_device_bytes(void);
// Outside pairs of these calls, touching device memory is a segmentation fault.
void standin_open_device_memory(void);
void standin_close_device_memory(void);

// Queues `work`, or adds it to the graph under capture. It gets a copy of `data`.
void standin_queue(CUstream stream, void (*work)(const void *data), const void *data, size_t bytes);
void standin_drain(CUstream stream);
void standin_drain_all_but(CUstream spared); // takes NULL too
bool standin_capturing(CUstream stream);
long standin_bytes_since_newest_stream(void); // of device memory
void standin_delay_clock(double seconds);

// With a pace, work runs as it is queued, and each stream keeps the time at which a device would have done
// it.
bool standin_has_pace(void);
bool standin_skips_work(void);
void standin_spend(double seconds); // by running work, on its stream
double standin_now(void);
void standin_wait_until(double time, bool sleeps);
bool standin_first_write(const void *target);
bool standin_pace_kernel(const cs_launch *launch); // whether it must still be run

#endif
