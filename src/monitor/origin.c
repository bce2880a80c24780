#include "src/monitor/origin.h"

#include <math.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

// A busy node makes most round trips slow, so it asks until one is quick.
enum { FEWEST_TRIPS = 4, MOST_TRIPS = 64 };
static const double QUICK_TRIP_S = 2e-4;

static void send_time(double time, int to, MPI_Comm comm) {
    MPI_Request request;
    MPI_Isend(&time, 1, MPI_DOUBLE, to, 0, comm, &request);
    cs_wait(&request);
}

static double receive_time(int from, MPI_Comm comm) {
    double time;
    MPI_Request request;
    MPI_Irecv(&time, 1, MPI_DOUBLE, from, 0, comm, &request);
    cs_wait(&request);
    return time;
}

static double offset_to_unix_time(void) {
    struct timespec unix_time;
    clock_gettime(CLOCK_REALTIME, &unix_time);
    return (double)unix_time.tv_sec + 1e-9 * (double)unix_time.tv_nsec - cs_now();
}

static double tell_time(int nodes, MPI_Comm leaders) {
    const double offset = offset_to_unix_time();
    for (int node = 1; node < nodes; node++)
        while (!isnan(receive_time(node, leaders)))
            send_time(cs_now() + offset, node, leaders);
    return offset;
}

// Each round trip bounds the offset. Where those bounds are wide, the node's own time of day is the better
// guess, as long as it lies between them.
static double ask_time(MPI_Comm leaders) {
    double least = -INFINITY, most = INFINITY;
    for (int trip = 0; trip < (most - least < QUICK_TRIP_S ? FEWEST_TRIPS : MOST_TRIPS); trip++) {
        const double asked = cs_now();
        send_time(asked, 0, leaders);
        const double answer = receive_time(0, leaders);
        least = fmax(least, answer - cs_now());
        most = fmin(most, answer - asked);
    }
    send_time(NAN, 0, leaders); // no more questions
    const double own = offset_to_unix_time();
    return most - least >= QUICK_TRIP_S && own >= least && own <= most ? own : (least + most) / 2;
}

cs_origin cs_origin_find(const cs_world *world) {
    cs_origin origin = {.rank = world->rank, .pid = getpid()};
    if (gethostname(origin.host, sizeof origin.host - 1) != 0)
        snprintf(origin.host, sizeof origin.host, "node %d", world->node);

    // A node's ranks share its clock.
    MPI_Comm leaders;
    MPI_Comm_split(world->comm, world->node_rank == 0 ? 0 : MPI_UNDEFINED, world->rank, &leaders);
    if (leaders != MPI_COMM_NULL) {
        origin.to_common_clock = world->rank == 0 ? tell_time(world->nodes, leaders) : ask_time(leaders);
        MPI_Comm_free(&leaders);
    }
    cs_broadcast(&origin.to_common_clock, sizeof origin.to_common_clock, 0, world->node_comm);
    return origin;
}
