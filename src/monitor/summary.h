// The table that closes a run.
#ifndef CS_MONITOR_SUMMARY_H
#define CS_MONITOR_SUMMARY_H

#include "core/base/world.h"
#include "src/monitor/span.h"

// One rank's sums. Starts zeroed.
typedef struct {
    double in_steps_s[CS_REGION_KINDS]; // time in `Step` regions, and in the regions within them
    double validation_s, checkpoint_s;
    double bytes_read, reading_s;
    int64_t steps;
} cs_time_sums;

void cs_time_sums_add(cs_time_sums *sums, const cs_span *span);

// What this rank did inside its `Step` regions in this run.
typedef struct {
    double samples;      // a band of a sample counts as its fraction
    double flops;        // of those samples
    size_t device_bytes; // 0 on a CPU
} cs_work_done;

// Lines of text on rank 0, which frees them; NULL on the others. Collective.
char *cs_summary_table(const cs_time_sums *sums, const cs_work_done *work, const cs_world *world,
                       const cs_origin *origin);

#endif
