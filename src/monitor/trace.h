// The Chrome trace of a range of steps: a process for each rank, a track for each thread.
#ifndef CS_MONITOR_TRACE_H
#define CS_MONITOR_TRACE_H

#include "core/base/world.h"
#include "src/monitor/span.h"

// Starts as {.first_step = ..., .last_step = ...}, counted from this run's start. Free `spans` at the end.
typedef struct {
    int64_t first_step, last_step;
    cs_span *spans;
    size_t count, capacity;
    bool overflowed;
} cs_trace;

// Keeps the span if it touches the range or belongs to the start-up.
void cs_trace_add(cs_trace *trace, const cs_span *span);

// Times count from the earliest `started` of any rank. Collective; only rank 0 can fail.
bool cs_trace_write(const cs_trace *trace, const cs_world *world, const cs_origin *origin, double started,
                    const char *path, cs_error *error);

#endif
