// Holds spans back until the device has told when their work ran. For the main thread alone.
#ifndef CS_MONITOR_DEVICE_TIMES_H
#define CS_MONITOR_DEVICE_TIMES_H

#include "src/monitor/span.h"

// Starts as {.deliver = ..., .context = ...}, without a clock.
typedef struct {
    void (*deliver)(void *context, const cs_span *span); // gets each span once, in the order of their ends
    void *context;
    const struct cs_device_clock *clock;
    bool taken[CS_DEVICE_CLOCK_SLOTS];
    cs_span waiting[CS_DEVICE_CLOCK_SLOTS]; // a ring
    int first, count;
} cs_device_times;

// Marks the device's queue and returns the slot, or -1 without a clock. Waits only if all slots are taken.
int cs_device_times_mark(cs_device_times *times);

// Marks the end of a span, and delivers those whose times are known.
void cs_device_times_end(cs_device_times *times, cs_span span);

// Both wait for the device: they deliver all spans; they read the start of one that is still open.
void cs_device_times_drain(cs_device_times *times);
void cs_device_times_settle(cs_device_times *times, cs_span *open);

#endif
