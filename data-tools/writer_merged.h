// One file for all samples, which all ranks write at once.
#ifndef CS_DATA_TOOLS_WRITER_MERGED_H
#define CS_DATA_TOOLS_WRITER_MERGED_H

#include "data-tools/writer.h"
#include "src/monitor/supervisor.h"

#define CS_MERGED_NAME "merged.h5"

typedef struct {
    const char *path;
    const cs_sample_format *format;
    int64_t count;
    const cs_time *times; // (count)
    bool labelled;
    cs_sample_maker *make;
    void *context;
    cs_supervisor *supervisor; // or NULL
} cs_merged_plan;

// Goes on after the `*kept` samples that an earlier run with the same recipe has left. If the supervisor asks
// for a stop, it fails as cs_supervisor_report_stop does. Collective, with the same outcome on all ranks.
bool cs_write_merged_file(const cs_merged_plan *plan, const cs_world *world, int64_t *kept, cs_error *error);

#endif
