#include "src/monitor/supervisor.h"

#include "src/options/stop.h"

#include <math.h>
#include <stdio.h>

const cs_option cs_time_limit_options[] = {
    {"max-time", CS_FIELD(cs_time_limits, max_time), .unit = CS_UNIT_SECONDS,
     .help = "Keep what is done and exit with status 75 before the program has run this long."},
    {"stall-timeout", CS_FIELD(cs_time_limits, stall_timeout), .unit = CS_UNIT_SECONDS, .fallback = "20m",
     .help = "End the job when a rank makes no progress for this long. It must exceed the time for a sample; "
             "0 turns the watchdog off."},
    {0}};

cs_supervisor cs_supervisor_start(const cs_job *job, const cs_time_limits *limits) {
    cs_monitor *monitor = cs_monitor_start(
        job, &(cs_monitor_settings){.no_timing_log = true, .stall_timeout = limits->stall_timeout});
    return (cs_supervisor){job, monitor, cs_monitor_observer(monitor), .max_time = limits->max_time};
}

void cs_supervisor_end(cs_supervisor *supervisor) {
    cs_monitor_destroy(supervisor->monitor);
}

bool cs_supervisor_wants_stop(cs_supervisor *self) {
    cs_region_tick(self->observer);
    const double now = cs_now(), limit = self->max_time;
    if (self->asked_at > 0)
        self->longest_sample_s = fmax(self->longest_sample_s, now - self->asked_at);
    self->asked_at = now;
    // Leaves time for the samples that are under way, and for closing the files.
    const double reserve = fmin(3 * self->longest_sample_s, limit / 2) + fmin(0.05 * limit, 30);
    self->stopping |= cs_stop_signal() || (limit > 0 && now - self->job->started + reserve > limit);
    return self->stopping;
}

bool cs_supervisor_report_stop(const cs_supervisor *self, int64_t done, int64_t total, cs_error *error) {
    int signal = cs_stop_signal();
    cs_allreduce(&signal, 1, MPI_INT, MPI_MAX, self->job->world->comm);
    if (self->job->world->rank == 0)
        printf("Stopped: by %s with %lld of %lld samples done; the same command goes on from there\n",
               signal ? cs_stop_signal_name(signal) : "--max-time", (long long)done, (long long)total);
    *error = (cs_error){.status = CS_EXIT_STOPPED};
    return false;
}
