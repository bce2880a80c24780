// Regions of time. One pair of calls feeds NVTX and an observer, which keeps the timing log and the trace
// and watches for stalls. Any thread may call them; a thread ends its regions in reverse order.
//
//     cs_region step = cs_region_begin(observer, CS_REGION_STEP, number, NULL);
//     ...
//     cs_region_end(&step);
#ifndef CS_CORE_BASE_REGION_H
#define CS_CORE_BASE_REGION_H

#include <stdbool.h>
#include <stdint.h>

typedef enum {
    CS_REGION_INIT_MPI,
    CS_REGION_READ_DATA, // listing the files and finding their statistics
    CS_REGION_INIT_MODEL,
    CS_REGION_TRAINING_LOOP,
    CS_REGION_EPOCH, // its number counts from 1
    CS_REGION_STEP,  // its number is the global step, from 1
    CS_REGION_IOU,
    CS_REGION_EVAL_LOOP,
    CS_REGION_WAIT_FOR_DATA,
    CS_REGION_FORWARD,
    CS_REGION_BACKWARD,
    CS_REGION_ALLREDUCE,
    CS_REGION_OPTIMIZER,
    CS_REGION_CHECKPOINT,
    CS_REGION_READ_SAMPLE, // on any thread; its number is the bytes read, its detail the file
    CS_REGION_KINDS
} cs_region_kind;

typedef struct cs_observer cs_observer;

typedef struct {
    cs_observer *observer;
    cs_region_kind kind;
    int64_t number;     // 0 where the kind has none; a sample's bytes may be set just before the end
    const char *detail; // or NULL; borrowed until the end
} cs_region;

// Implemented by src/monitor/monitor.h.
struct cs_observer {
    void (*begin)(cs_observer *self, const cs_region *region);
    void (*end)(cs_observer *self, const cs_region *region);
    void (*tick)(cs_observer *self);
};

// A NULL observer feeds NVTX alone.
cs_region cs_region_begin(cs_observer *observer, cs_region_kind kind, int64_t number, const char *detail);
void cs_region_end(const cs_region *region);

// A sign of life from a long loop that opens no regions.
void cs_region_tick(cs_observer *observer);

enum { CS_THREAD_NAME_SIZE = 16 }; // the kernel's limit, with the final 0

// Names the calling thread for profilers and the trace: "reader 0". Call it first in a new thread.
void cs_region_name_thread(const char *name);

// Names the main thread for profilers alone, so that ps and top still show the program.
void cs_region_name_rank(int rank);

// An NVTX range, "Profile", for a profiler to capture. Unlike a region it may cross the ends of others.
uint64_t cs_capture_begin(void);
void cs_capture_end(uint64_t capture);

const char *cs_region_name(cs_region_kind kind);

enum { CS_DEVICE_CLOCK_SLOTS = 256 };

// How a back end that only queues its work tells when that work ran. Only the main thread calls it.
struct cs_device_clock {
    void *context;
    // Queues a time stamp behind the work queued so far, in slot 0..CS_DEVICE_CLOCK_SLOTS-1.
    void (*mark)(void *context, int slot);
    // When the device reached the slot's last mark, on the clock of cs_now(). Without `wait` it returns
    // false if the device has not got there; with it, only if the device has failed.
    bool (*read)(void *context, int slot, bool wait, double *seconds);
};

#endif
