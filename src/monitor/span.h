// A region as the monitor keeps it.
#ifndef CS_MONITOR_SPAN_H
#define CS_MONITOR_SPAN_H

#include "core/base/region.h"

enum { CS_SPAN_DETAIL_SIZE = 256, CS_HOST_NAME_SIZE = 72 };

typedef struct {
    cs_region_kind kind;
    int64_t number;
    int64_t epoch, step;                  // those of the thread's enclosing regions, or 0
    int64_t steps_at_start, steps_at_end; // how many steps this run had begun by then
    double start, end;                    // by cs_now()
    int start_slot, end_slot;             // of the device's clock while they are still to be read, else -1
    int thread_id;
    char thread[CS_THREAD_NAME_SIZE];
    char detail[CS_SPAN_DETAIL_SIZE]; // the end of the region's
} cs_span;

// Who keeps the spans.
typedef struct {
    int rank, pid;
    char host[CS_HOST_NAME_SIZE];
    double to_common_clock; // added to cs_now(), gives rank 0's Unix time
} cs_origin;

#endif
