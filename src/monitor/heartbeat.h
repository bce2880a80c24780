// What the ranks' watchdogs know of each other. A thread on each rank tells the next rank of a ring what its
// own is doing, and all of them keep reducing how long ago the job last showed a sign of life.
#ifndef CS_MONITOR_HEARTBEAT_H
#define CS_MONITOR_HEARTBEAT_H

#include "core/base/world.h"
#include "src/monitor/activity.h"

typedef struct {
    int rank;
    char host[CS_HOST_NAME_SIZE];
    char doing[CS_DESCRIPTION_SIZE];
    double idle_s;  // since its last sign of life
    double stuck_s; // the part of that in which it did not wait for other ranks
} cs_pulse;

typedef struct {
    cs_pulse previous; // the last from the rank before this one
    double silent_s;   // since that came
    double job_idle_s; // the least idle_s of all ranks in the last reduction
    uint64_t reductions;
} cs_hearsay;

typedef struct cs_heartbeat cs_heartbeat;

// NULL on a single rank, and where MPI admits only one thread. Collective.
cs_heartbeat *cs_heartbeat_start(const cs_world *world, const cs_pulse *first, double period_s);

// Leaves this rank's state for the next beat and takes the news. It never waits for MPI. Any thread.
cs_hearsay cs_heartbeat_exchange(cs_heartbeat *heartbeat, const cs_pulse *own);

// Stopping is collective; exchanges may go on until the heartbeat is freed with free().
void cs_heartbeat_stop(cs_heartbeat *heartbeat);

#endif
