// One rank's CSV of regions, OUTPUT/time_logger_output/RANK. One thread at a time may use it.
#ifndef CS_MONITOR_TIMING_LOG_H
#define CS_MONITOR_TIMING_LOG_H

#include "core/base/error.h"
#include "src/monitor/span.h"

typedef struct cs_timing_log cs_timing_log;

// Keeps the first spans in memory until it is opened. `origin` is borrowed.
cs_timing_log *cs_timing_log_create(const cs_origin *origin);
bool cs_timing_log_open(cs_timing_log *log, const char *output, int ranks, bool append, cs_error *error);

// A failed write draws one warning and ends the log, but not the run.
void cs_timing_log_add(cs_timing_log *log, const cs_span *span);

// Fails if any row was lost. NULL is allowed.
bool cs_timing_log_close(cs_timing_log *log, cs_error *error);

#endif
