// The driver's devices and context.
#include "tests/gpu/standin/standin.h"

#include <stdio.h>
#include <stdlib.h>

enum { MOST_GPUS = 16 };

static struct {
    bool started;
    int count, numbers[MOST_GPUS];
    int *current; // a context is an entry of `numbers`
    standin_counts counts;
} driver;

standin_counts *standin_tally(void) {
    return &driver.counts;
}

void standin_broken(const char *rule, const char *function) {
    fprintf(stderr, "the CUDA stand-in's %s requires that %s\n", function, rule);
    abort();
}

long standin_setting(const char *name, long otherwise) {
    const char *text = getenv(name);
    return text ? strtol(text, NULL, 10) : otherwise;
}

void *standin_new(size_t bytes) {
    void *object = calloc(1, bytes);
    STANDIN_REQUIRE(object);
    driver.counts.live_objects++;
    return object;
}

void standin_delete(void *object) {
    driver.counts.live_objects -= object != NULL;
    free(object);
}

int standin_current_gpu(void) {
    STANDIN_REQUIRE(driver.current);
    return *driver.current;
}

CUresult cuDriverGetVersion(int *version) {
    *version = (int)standin_setting("STANDIN_DRIVER", CUDA_VERSION);
    return CUDA_SUCCESS;
}

CUresult cuGetErrorString(CUresult error, const char **text) {
    *text = error == CUDA_ERROR_OUT_OF_MEMORY ? "out of memory" : "an error of the stand-in";
    return CUDA_SUCCESS;
}

CUresult cuInit(unsigned int flags) {
    STANDIN_REQUIRE(flags == 0);
    const char *next = getenv("CUDA_VISIBLE_DEVICES");
    next = next ? next : "0";
    for (driver.count = 0; *next >= '0' && *next <= '9' && driver.count < MOST_GPUS;) {
        char *end;
        driver.numbers[driver.count++] = (int)strtol(next, &end, 10);
        next = end + (*end == ',');
    }
    driver.started = driver.count > 0;
    return driver.started ? CUDA_SUCCESS : CUDA_ERROR_NO_DEVICE;
}

CUresult cuDeviceGetCount(int *count) {
    STANDIN_REQUIRE(driver.started);
    *count = driver.count;
    return CUDA_SUCCESS;
}

CUresult cuDeviceGet(CUdevice *device, int ordinal) {
    *device = ordinal;
    return ordinal >= 0 && ordinal < driver.count ? CUDA_SUCCESS : CUDA_ERROR_INVALID_DEVICE;
}

CUresult cuDeviceGetName(char *name, int room, CUdevice device) {
    snprintf(name, room, "host stand-in %d", driver.numbers[device]);
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetPCIBusId(char *bus, int room, CUdevice device) {
    snprintf(bus, room, "0000:%02x:00.0", driver.numbers[device]);
    return CUDA_SUCCESS;
}

// With one multiprocessor, even small maps make blocks take several turns.
CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute attribute, CUdevice device) {
    STANDIN_REQUIRE(device < driver.count);
    int capability = (int)standin_setting("STANDIN_CAPABILITY", 90);
    *value = attribute == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR   ? capability / 10
             : attribute == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR ? capability % 10
             : attribute == CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT     ? 1
                                                                         : -1;
    return *value < 0 ? CUDA_ERROR_INVALID_VALUE : CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *context, CUdevice device) {
    STANDIN_REQUIRE(device < driver.count);
    *context = (CUcontext)&driver.numbers[device];
    return CUDA_SUCCESS;
}

CUresult cuCtxGetCurrent(CUcontext *context) {
    *context = (CUcontext)driver.current;
    return CUDA_SUCCESS;
}

CUresult cuCtxSetCurrent(CUcontext context) {
    driver.current = (int *)context;
    return CUDA_SUCCESS;
}
