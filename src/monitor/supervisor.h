// For a long job without steps to time, such as prediction: tells it when to stop, and ends it if it stalls.
// Call these on the main thread, in a command that is `resumable`.
#ifndef CS_MONITOR_SUPERVISOR_H
#define CS_MONITOR_SUPERVISOR_H

#include "src/monitor/monitor.h"

typedef struct {
    double max_time, stall_timeout; // seconds; 0 for none
} cs_time_limits;

// The options for a cs_time_limits.
extern const cs_option cs_time_limit_options[];

typedef struct {
    const cs_job *job;
    cs_monitor *monitor;
    cs_observer *observer; // for the reads and other signs of life
    double max_time, asked_at, longest_sample_s;
    bool stopping;
} cs_supervisor;

// Starts the watchdog. Both are collective.
cs_supervisor cs_supervisor_start(const cs_job *job, const cs_time_limits *limits);
void cs_supervisor_end(cs_supervisor *supervisor);

// Ask after each sample, which also counts as a sign of life. It asks no other rank.
bool cs_supervisor_wants_stop(cs_supervisor *supervisor);

// Says why the job has stopped and how far it is, and fails with CS_EXIT_STOPPED. Collective.
bool cs_supervisor_report_stop(const cs_supervisor *supervisor, int64_t done, int64_t total, cs_error *error);

#endif
