#include "src/monitor/watchdog.h"

#include "core/base/memory.h"
#include "core/base/numeric.h"
#include "core/base/ticker.h"
#include "src/monitor/heartbeat.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// Multiples of the timeout. Those who are less sure of the cause wait longer, so that one rank speaks, and
// the one that knows best.
static const double WHEN_UNSURE = 1.15, WHEN_ALL_WAIT = 1.3, WHEN_RANK_0_IS_SILENT = 1.45;
static const double TICKS_A_TIMEOUT = 50, LONGEST_TICK_S = 1;
enum { ABORT_GRACE_S = 10 };

struct cs_watchdog {
    MPI_Comm comm;
    cs_activity *activity;
    const atomic_bool *waiting;
    atomic_bool has_device;
    cs_heartbeat *heartbeat; // or NULL
    cs_ticker ticker;
    double timeout_s;

    cs_pulse own;
    uint64_t events, reductions; // at the last tick
    double job_idle_s;
};

static _Noreturn void end_job(const cs_watchdog *self, const cs_pulse *culprit, const char *fault) {
    cs_error error;
    cs_error_set(
        &error, CS_EXIT_FAILED,
        "rank %d on %s %s for %g s %s; check that node and its file systems, or raise --stall-timeout",
        culprit->rank, culprit->host, fault, self->timeout_s, culprit->doing);
    // The stalled thread may hold a lock of stdio or MPI that aborting needs.
    alarm(ABORT_GRACE_S);
    cs_abort(&error);
}

static void look_at_own_rank(cs_watchdog *self, const cs_activity_counts *counts, double elapsed_s) {
    cs_activity_describe(self->activity, self->own.doing, sizeof self->own.doing);
    self->own.idle_s += elapsed_s;
    if (!atomic_load(self->waiting) && counts->innermost != CS_REGION_ALLREDUCE)
        self->own.stuck_s += elapsed_s;
    if (counts->events != self->events)
        self->own.idle_s = self->own.stuck_s = 0;
    self->events = counts->events;
}

static bool watch(void *context, double elapsed_s, bool stopping) {
    cs_watchdog *self = context;
    cs_activity_counts counts = cs_activity_count(self->activity);
    look_at_own_rank(self, &counts, elapsed_s);

    cs_hearsay news = self->heartbeat ? cs_heartbeat_exchange(self->heartbeat, &self->own) : (cs_hearsay){0};
    self->job_idle_s = news.reductions != self->reductions ? news.job_idle_s : self->job_idle_s + elapsed_s;
    self->job_idle_s = CS_MIN(self->job_idle_s, self->own.idle_s);
    self->reductions = news.reductions;

    double timeout = self->timeout_s;
    if (news.silent_s >= timeout / 4 && news.previous.stuck_s + news.silent_s >= timeout)
        end_job(self, &news.previous, "no longer answers and has made no progress");
    bool may_wait_on_device = atomic_load(&self->has_device) && counts.innermost != CS_REGION_WAIT_FOR_DATA;
    bool one_of_many = self->own.rank > 0 && news.previous.stuck_s > timeout / 2;
    if (self->own.stuck_s >= timeout * (may_wait_on_device || one_of_many ? WHEN_UNSURE : 1))
        end_job(self, &self->own, "has made no progress");
    if (self->job_idle_s >= timeout * (self->own.rank == 0 ? WHEN_ALL_WAIT : WHEN_RANK_0_IS_SILENT))
        end_job(self, &self->own, "has waited, with no rank making progress,");
    return !stopping;
}

cs_watchdog *cs_watchdog_start(const cs_world *world, const cs_origin *origin, cs_activity *activity,
                               double timeout_s) {
    cs_watchdog *self = cs_alloc(1, sizeof *self);
    self->comm = world->comm;
    self->activity = activity;
    self->waiting = cs_waiting_flag();
    self->timeout_s = timeout_s;
    self->own = (cs_pulse){.rank = origin->rank, .doing = "starting"};
    memcpy(self->own.host, origin->host, sizeof self->own.host);
    double period_s = CS_MIN(timeout_s / TICKS_A_TIMEOUT, LONGEST_TICK_S);
    self->heartbeat = cs_heartbeat_start(world, &self->own, period_s);
    self->ticker = (cs_ticker){.tick = watch, .context = self, .name = "watchdog", .period_s = period_s};
    cs_ticker_start(&self->ticker);
    return self;
}

void cs_watchdog_set_device(cs_watchdog *watchdog, bool has_device) {
    atomic_store(&watchdog->has_device, has_device);
}

void cs_watchdog_stop(cs_watchdog *watchdog) {
    if (watchdog->heartbeat) {
        // Where other ranks are still at work, this one must be seen to wait for them.
        cs_barrier(watchdog->comm);
        cs_heartbeat_stop(watchdog->heartbeat);
    }
    cs_ticker_stop(&watchdog->ticker);
    free(watchdog->heartbeat);
    free(watchdog);
}
