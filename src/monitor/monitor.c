#include "src/monitor/monitor.h"

#include "core/base/memory.h"
#include "core/base/numeric.h"
#include "io/file/files.h"
#include "src/monitor/device_times.h"
#include "src/monitor/last_words.h"
#include "src/monitor/origin.h"
#include "src/monitor/timing_log.h"
#include "src/monitor/trace.h"
#include "src/monitor/watchdog.h"

#include <pthread.h>
#include <stdlib.h>

const cs_option cs_monitor_options[] = {
    {"enable-tf-timeline", CS_FIELD(cs_monitor_settings, timeline), .alias = "timeline",
     .help = "Write Timeliner_output.json, a Chrome trace of all ranks, at the end of the run."},
    {"timeline-steps", CS_FIELD(cs_monitor_settings, timeline_steps), .value_name = "FIRST LAST", .count = 2,
     .fallback = "1 100", CS_RANGE(1, 1e9), .help = "The steps in the trace, counted from this run's start."},
    {"profile-steps", CS_FIELD(cs_monitor_settings, profile_steps), .value_name = "FIRST LAST", .count = 2,
     CS_RANGE(1, 1e9),
     .help = "Put an NVTX range named Profile, for a profiler to capture, around these steps, counted from "
             "this run's start."},
    {"no-timing-log", CS_FIELD(cs_monitor_settings, no_timing_log),
     .help = "Do not write time_logger_output, which grows by about 600 bytes a step and rank."},
    {"stall-timeout", CS_FIELD(cs_monitor_settings, stall_timeout), .unit = CS_UNIT_SECONDS,
     .fallback = "20m",
     .help = "End the job when a rank makes no progress for this long. It must exceed the longest phase of a "
             "step; 0 turns the watchdog off."},
    {0}};

// Steps counted from this run's start; 0 to 0 for none.
typedef struct {
    int64_t first, last;
} step_range;

struct cs_monitor {
    cs_observer observer; // first, so that it leads back to the monitor
    const cs_world *world;
    cs_origin origin;
    double started;
    cs_activity *activity;
    cs_watchdog *watchdog; // or NULL
    cs_device_times device;

    step_range profiled;
    bool capturing;
    uint64_t capture;

    pthread_mutex_t records_lock; // of the rest
    cs_time_sums sums;
    cs_timing_log *log; // or NULL
    bool tracing;
    cs_trace trace;
    char *trace_path; // NULL until the output is opened
};

static step_range range_of(const cs_int_list *steps) {
    if (steps->count < 2)
        return (step_range){0, 0};
    return (step_range){CS_MIN(steps->values[0], steps->values[1]),
                        CS_MAX(steps->values[0], steps->values[1])};
}

static void record(void *context, const cs_span *span) {
    cs_monitor *self = context;
    pthread_mutex_lock(&self->records_lock);
    cs_time_sums_add(&self->sums, span);
    if (self->log)
        cs_timing_log_add(self->log, span);
    if (self->tracing)
        cs_trace_add(&self->trace, span);
    pthread_mutex_unlock(&self->records_lock);
}

static void end_capture(cs_monitor *self) {
    if (!self->capturing)
        return;
    cs_device_times_drain(&self->device);
    cs_capture_end(self->capture);
    self->capturing = false;
}

static void on_begin(cs_observer *observer, const cs_region *region) {
    cs_monitor *self = (cs_monitor *)observer;
    if (region->kind == CS_REGION_STEP &&
        cs_activity_count(self->activity).steps + 1 == self->profiled.first) {
        self->capture = cs_capture_begin();
        self->capturing = true;
    }
    bool on_main = cs_activity_on_main_thread(self->activity);
    cs_activity_push(self->activity, region, on_main ? cs_device_times_mark(&self->device) : -1);
}

static void on_end(cs_observer *observer, const cs_region *region) {
    cs_monitor *self = (cs_monitor *)observer;
    cs_span span = cs_activity_pop(self->activity, region);
    if (cs_activity_on_main_thread(self->activity))
        cs_device_times_end(&self->device, span);
    else
        record(self, &span);
    if (region->kind == CS_REGION_STEP && span.steps_at_end == self->profiled.last)
        end_capture(self);
}

static void on_tick(cs_observer *observer) {
    cs_activity_tick(((cs_monitor *)observer)->activity);
}

cs_monitor *cs_monitor_start(const cs_job *job, const cs_monitor_settings *settings) {
    cs_monitor *self = cs_alloc(1, sizeof *self);
    self->observer = (cs_observer){on_begin, on_end, on_tick};
    self->world = job->world;
    self->origin = cs_origin_find(job->world);
    self->started = job->started;
    self->activity = cs_activity_create();
    self->device.deliver = record;
    self->device.context = self;
    self->profiled = range_of(&settings->profile_steps);
    self->records_lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    self->log = settings->no_timing_log ? NULL : cs_timing_log_create(&self->origin);
    self->tracing = settings->timeline;
    step_range traced = range_of(&settings->timeline_steps);
    self->trace = (cs_trace){.first_step = traced.first, .last_step = traced.last};

    record(self, &(cs_span){.kind = CS_REGION_INIT_MPI,
                            .start = job->started,
                            .end = job->mpi_ready,
                            .thread_id = self->origin.pid,
                            .thread = "main"});
    cs_last_words_install(&self->origin, self->activity);
    if (settings->stall_timeout > 0)
        self->watchdog =
            cs_watchdog_start(job->world, &self->origin, self->activity, settings->stall_timeout);
    return self;
}

cs_observer *cs_monitor_observer(cs_monitor *monitor) {
    return &monitor->observer;
}

bool cs_monitor_open(cs_monitor *monitor, const char *output, bool resumed, cs_error *error) {
    pthread_mutex_lock(&monitor->records_lock);
    monitor->trace_path = cs_path_join(output, "Timeliner_output.json");
    bool ok = !monitor->log || cs_timing_log_open(monitor->log, output, monitor->world->size, resumed, error);
    pthread_mutex_unlock(&monitor->records_lock);
    return cs_world_agree(monitor->world, ok, error);
}

void cs_monitor_set_clock(cs_monitor *monitor, const struct cs_device_clock *clock) {
    cs_device_times_drain(&monitor->device);
    cs_span *open;
    for (int depth = 0; (open = cs_activity_open_span(monitor->activity, depth)); depth++)
        cs_device_times_settle(&monitor->device, open);
    monitor->device.clock = clock;
    if (monitor->watchdog)
        cs_watchdog_set_device(monitor->watchdog, clock != NULL);
}

bool cs_monitor_finish(cs_monitor *monitor, const cs_work_done *work, char **table, cs_error *error) {
    cs_device_times_drain(&monitor->device);
    end_capture(monitor);

    // Readers may still be at work; from here on their regions are only counted.
    pthread_mutex_lock(&monitor->records_lock);
    cs_time_sums sums = monitor->sums;
    bool traced = monitor->tracing && monitor->trace_path;
    monitor->tracing = false;
    const bool logged = cs_timing_log_close(monitor->log, error);
    monitor->log = NULL;
    pthread_mutex_unlock(&monitor->records_lock);

    bool ok = !traced || cs_trace_write(&monitor->trace, monitor->world, &monitor->origin, monitor->started,
                                        monitor->trace_path, error);
    *table = NULL;
    if (!cs_world_agree(monitor->world, ok && logged, error))
        return false;
    sums.reading_s = cs_activity_count(monitor->activity).reading_s;
    *table = cs_summary_table(&sums, work, monitor->world, &monitor->origin);
    return true;
}

void cs_monitor_destroy(cs_monitor *monitor) {
    if (!monitor)
        return;
    cs_timing_log_close(monitor->log, &(cs_error){0});
    if (monitor->watchdog)
        cs_watchdog_stop(monitor->watchdog);
    cs_last_words_remove();
    cs_activity_destroy(monitor->activity);
    free(monitor->trace.spans);
    free(monitor->trace_path);
    free(monitor);
}
