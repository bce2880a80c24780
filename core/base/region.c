#include "core/base/region.h"

#include "config.h"
#include "core/base/numeric.h"

#include <pthread.h>
#include <stdio.h>

// The colour of an epoch or a step is that of its number.
enum { BY_NUMBER = -1 };

static const struct {
    const char *name;
    int colour;
} kinds[CS_REGION_KINDS] = {
    [CS_REGION_INIT_MPI] = {"Init MPI", 1},
    [CS_REGION_READ_DATA] = {"Read Data", 2},
    [CS_REGION_INIT_MODEL] = {"Init Model", 3},
    [CS_REGION_TRAINING_LOOP] = {"Training Loop", 4},
    [CS_REGION_EPOCH] = {"Epoch", BY_NUMBER},
    [CS_REGION_STEP] = {"Step", BY_NUMBER},
    [CS_REGION_IOU] = {"IOU", 6},
    [CS_REGION_EVAL_LOOP] = {"Eval Loop", 7},
    [CS_REGION_WAIT_FOR_DATA] = {"Wait for Data", 5},
    [CS_REGION_FORWARD] = {"Forward", 0},
    [CS_REGION_BACKWARD] = {"Backward", 1},
    [CS_REGION_ALLREDUCE] = {"Allreduce", 2},
    [CS_REGION_OPTIMIZER] = {"Optimizer", 3},
    [CS_REGION_CHECKPOINT] = {"Checkpoint", 5},
    [CS_REGION_READ_SAMPLE] = {"Read Sample", 2},
};

const char *cs_region_name(cs_region_kind kind) {
    return kinds[kind].name;
}

#ifdef HAVE_NVTX
#include <nvtx3/nvToolsExt.h>
#include <sys/syscall.h>
#include <unistd.h>

// Green, blue, yellow, magenta, cyan, red, white, orange.
static const uint32_t palette[] = {0xff00ff00, 0xff0000ff, 0xffffff00, 0xffff00ff,
                                   0xff00ffff, 0xffff0000, 0xffffffff, 0xffff8000};

static void profiler_push(const cs_region *region) {
    bool numbered = kinds[region->kind].colour == BY_NUMBER;
    uint64_t colour = numbered ? region->number : kinds[region->kind].colour;
    nvtxRangePushEx(&(nvtxEventAttributes_t){
        .version = NVTX_VERSION,
        .size = NVTX_EVENT_ATTRIB_STRUCT_SIZE,
        .colorType = NVTX_COLOR_ARGB,
        .color = palette[colour % CS_COUNT(palette)],
        .payloadType = numbered ? NVTX_PAYLOAD_TYPE_INT64 : NVTX_PAYLOAD_UNKNOWN,
        .payload.llValue = region->number,
        .messageType = NVTX_MESSAGE_TYPE_ASCII,
        .message.ascii = kinds[region->kind].name,
    });
}

static void profiler_pop(void) {
    nvtxRangePop();
}

static void profiler_name_thread(const char *name) {
    nvtxNameOsThreadA((uint32_t)syscall(SYS_gettid), name);
}

uint64_t cs_capture_begin(void) {
    // Nsight Systems starts a capture only on a registered string.
    return nvtxRangeStartEx(&(nvtxEventAttributes_t){
        .version = NVTX_VERSION,
        .size = NVTX_EVENT_ATTRIB_STRUCT_SIZE,
        .messageType = NVTX_MESSAGE_TYPE_REGISTERED,
        .message.registered = nvtxDomainRegisterStringA(NULL, "Profile"),
    });
}

void cs_capture_end(uint64_t capture) {
    nvtxRangeEnd(capture);
}
#else
static void profiler_push(const cs_region *region) {
    (void)region;
}

static void profiler_pop(void) {
}

static void profiler_name_thread(const char *name) {
    (void)name;
}

uint64_t cs_capture_begin(void) {
    return 0;
}

void cs_capture_end(uint64_t capture) {
    (void)capture;
}
#endif

cs_region cs_region_begin(cs_observer *observer, cs_region_kind kind, int64_t number, const char *detail) {
    cs_region region = {observer, kind, number, detail};
    // First, so that a capture which the observer starts holds this range.
    if (observer)
        observer->begin(observer, &region);
    profiler_push(&region);
    return region;
}

void cs_region_end(const cs_region *region) {
    profiler_pop();
    if (region->observer)
        region->observer->end(region->observer, region);
}

void cs_region_tick(cs_observer *observer) {
    if (observer)
        observer->tick(observer);
}

void cs_region_name_thread(const char *name) {
    char short_name[CS_THREAD_NAME_SIZE];
    snprintf(short_name, sizeof short_name, "%s", name);
    (void)pthread_setname_np(pthread_self(), short_name);
    profiler_name_thread(name);
}

void cs_region_name_rank(int rank) {
    char name[32];
    snprintf(name, sizeof name, "rank %d", rank);
    profiler_name_thread(name);
}
