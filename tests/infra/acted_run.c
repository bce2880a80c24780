// Acts out a training run with sleeps, and a chosen fault on one rank, under the real monitor.
#include "core/base/progress.h"
#include "src/monitor/monitor.h"

#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

typedef enum {
    NONE,
    HUNG_READ,
    HUNG_COMPUTE,
    FROZEN,
    DEADLOCK,
    CRASH,
    LONG_WORK,
    SLOW_DATA,
    SLOW_RANK
} fault;
static const char *const fault_names[] = {"none",  "hung-read", "hung-compute", "frozen",    "deadlock",
                                          "crash", "long-work", "slow-data",    "slow-rank", NULL};

enum { FAULTY_STEP = 3, SLOW_PHASE_US = 200000, WORK_PIECE_US = 10000 };

typedef struct {
    fault fault;
    int faulty_rank, steps;
    const char *output;
    cs_monitor_settings monitor;
} settings;

static const cs_option options[] = {{"fault", CS_FIELD(settings, fault), .choices = fault_names},
                                    {"faulty-rank", CS_FIELD(settings, faulty_rank)},
                                    {"steps", CS_FIELD(settings, steps), .fallback = "4"},
                                    {"output", CS_FIELD(settings, output), .fallback = "."},
                                    {0}};

static void hang(void) {
    while (pause() < 0)
        continue;
}

static void *read_forever(void *observer) {
    cs_region_name_thread("reader 0");
    cs_region_begin(observer, CS_REGION_READ_SAMPLE, 0, "/data/stuck.h5");
    hang();
    return NULL;
}

static void act_in_wait(fault kind, bool now, cs_observer *observer) {
    pthread_t reader;
    if (kind == HUNG_READ && now && pthread_create(&reader, NULL, read_forever, observer) == 0)
        pthread_join(reader, NULL);
    if (kind == SLOW_DATA)
        usleep(SLOW_PHASE_US);
}

static void act_in_backward(fault kind, bool now, const settings *chosen, cs_observer *observer) {
    if (kind == SLOW_RANK)
        usleep(SLOW_PHASE_US);
    if (!now)
        return;
    if (kind == HUNG_COMPUTE)
        hang();
    if (kind == FROZEN) {
        // Long enough for a beat to carry the news of this region.
        usleep((useconds_t)(0.5e6 * chosen->monitor.stall_timeout));
        raise(SIGSTOP);
    }
    if (kind == CRASH)
        raise(SIGBUS);
    if (kind == DEADLOCK) {
        MPI_Request never;
        MPI_Irecv(NULL, 0, MPI_BYTE, MPI_ANY_SOURCE, 1, MPI_COMM_WORLD, &never);
        cs_wait(&never);
    }
    for (double end = cs_now() + 2 * chosen->monitor.stall_timeout; kind == LONG_WORK && cs_now() < end;) {
        usleep(WORK_PIECE_US);
        cs_region_tick(observer);
    }
}

static void act_step(int number, const settings *chosen, const cs_world *world, cs_observer *observer) {
    fault kind = world->rank == chosen->faulty_rank ? chosen->fault : NONE;
    cs_region step = cs_region_begin(observer, CS_REGION_STEP, number, NULL);
    for (cs_region_kind phase = CS_REGION_WAIT_FOR_DATA; phase <= CS_REGION_OPTIMIZER; phase++) {
        cs_region region = cs_region_begin(observer, phase, 0, NULL);
        if (phase == CS_REGION_WAIT_FOR_DATA)
            act_in_wait(kind, number == FAULTY_STEP, observer);
        if (phase == CS_REGION_BACKWARD)
            act_in_backward(kind, number == FAULTY_STEP, chosen, observer);
        // The optimiser's barrier is a wait that only cs_wait's flag gives away.
        if (phase == (chosen->fault == HUNG_COMPUTE ? CS_REGION_OPTIMIZER : CS_REGION_ALLREDUCE))
            cs_barrier(world->comm);
        cs_region_end(&region);
    }
    cs_region_end(&step);
}

static bool run(void *parsed, const cs_job *job, cs_error *error) {
    const settings *chosen = parsed;
    cs_monitor *monitor = cs_monitor_start(job, &chosen->monitor);
    bool ok = cs_monitor_open(monitor, chosen->output, false, error);
    cs_progress progress = cs_progress_start(job->world->rank == 0, "Acting", 0, chosen->steps);
    for (int step = 1; ok && step <= chosen->steps; step++) {
        act_step(step, chosen, job->world, cs_monitor_observer(monitor));
        cs_progress_update(&progress, step, "a note");
    }
    cs_progress_clear(&progress);
    char *table = NULL;
    ok = ok && cs_monitor_finish(monitor, &(cs_work_done){.samples = chosen->steps}, &table, error);
    if (table)
        fputs(table, stdout);
    free(table);
    cs_monitor_destroy(monitor);
    return ok;
}

int main(int argc, char **argv) {
    static const cs_option_group groups[] = {
        {"Act", options, 0}, {"Monitor", cs_monitor_options, offsetof(settings, monitor)}, {0}};
    static const cs_command program = {.name = "acted_run",
                                       .summary = "acts out a training run",
                                       .groups = groups,
                                       .settings_size = sizeof(settings),
                                       .run = run};
    return cs_main(&program, argc, argv);
}
