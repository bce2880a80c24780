// Watches a run through its regions (core/base/region.h): the timing log, the trace, the closing table, and a
// watchdog that ends a stalled job. Its memory does not grow with the run. Call these on the main thread.
#ifndef CS_MONITOR_MONITOR_H
#define CS_MONITOR_MONITOR_H

#include "core/base/region.h"
#include "src/monitor/summary.h"
#include "src/options/program.h"

typedef struct {
    bool no_timing_log, timeline;
    cs_int_list timeline_steps, profile_steps; // two steps, counted from this run's start; or empty
    double stall_timeout;                      // seconds; 0 for no watchdog
} cs_monitor_settings;

// The options for a cs_monitor_settings.
extern const cs_option cs_monitor_options[];

typedef struct cs_monitor cs_monitor;

// Starts the watchdog, and records `Init MPI` from the job. Writes nothing yet. Collective.
cs_monitor *cs_monitor_start(const cs_job *job, const cs_monitor_settings *settings);

// What cs_region_begin takes, on any thread. It lives as long as the monitor.
cs_observer *cs_monitor_observer(cs_monitor *monitor);

// Starts the timing log in the existing folder `output`, with the regions so far; a resumed run appends.
// Without this call neither log nor trace is written. Collective, and all ranks get the same outcome.
bool cs_monitor_open(cs_monitor *monitor, const char *output, bool resumed, cs_error *error);

// Takes the times of a step's phases from the back end's clock (which may be NULL) from now on. Set it back
// to NULL before the back end is destroyed; that waits for the device.
void cs_monitor_set_clock(cs_monitor *monitor, const struct cs_device_clock *clock);

// Writes the trace, closes the timing log, and returns the closing table as lines of text in `*table`
// (NULL but on rank 0; the caller frees it). Collective, and all ranks get the same outcome.
bool cs_monitor_finish(cs_monitor *monitor, const cs_work_done *work, char **table, cs_error *error);

// Stops the watchdog. Call it last on every rank, also after a failure, once other threads have stopped
// opening regions. Collective. NULL is allowed.
void cs_monitor_destroy(cs_monitor *monitor);

#endif
