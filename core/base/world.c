#include "core/base/world.h"

#include "core/base/guard.h"
#include "core/base/launcher.h"
#include "core/base/numeric.h"
#include "core/base/threads.h"

#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

// MPI counts are ints, so longer messages go in pieces.
static const size_t PIECE = (size_t)1 << 28;

enum { MESSAGE_TAG = 7001 };

// A core that n ranks may use counts 1/n for each: right for bound, unbound and socket-bound ranks.
static void share_cores(cs_world *world) {
    cpu_set_t cores;
    cs_allowed_cores(&cores);
    int claims[CPU_SETSIZE];
    for (int core = 0; core < CPU_SETSIZE; core++)
        claims[core] = CPU_ISSET(core, &cores) != 0;
    cs_allreduce(claims, CPU_SETSIZE, MPI_INT, MPI_SUM, world->node_comm);
    double share = 1e-6;
    for (int core = 0; core < CPU_SETSIZE; core++) {
        share += CPU_ISSET(core, &cores) ? 1.0 / claims[core] : 0;
        world->node_cores += claims[core] > 0;
    }
    const char *granted = getenv("SLURM_CPUS_PER_TASK");
    const long most = granted ? strtol(granted, NULL, 10) : 0;
    world->cores = CS_MAX((int)(most > 0 ? CS_MIN(share, (double)most) : share), 1);
}

cs_world cs_world_of(MPI_Comm comm) {
    cs_world world = {.comm = comm};
    MPI_Comm_rank(comm, &world.rank);
    MPI_Comm_size(comm, &world.size);
    MPI_Comm_split_type(comm, MPI_COMM_TYPE_SHARED, world.rank, MPI_INFO_NULL, &world.node_comm);
    MPI_Comm_rank(world.node_comm, &world.node_rank);
    MPI_Comm_size(world.node_comm, &world.node_size);

    int leads_node = world.node_rank == 0;
    MPI_Request request;
    MPI_Iscan(&leads_node, &world.node, 1, MPI_INT, MPI_SUM, comm, &request);
    cs_wait(&request);
    world.node--;
    cs_broadcast(&world.node, sizeof world.node, 0, world.node_comm);
    world.nodes = leads_node;
    cs_allreduce(&world.nodes, 1, MPI_INT, MPI_SUM, comm);
    share_cores(&world);
    return world;
}

cs_world cs_world_alone(void) {
    cpu_set_t cores;
    cs_allowed_cores(&cores);
    return (cs_world){MPI_COMM_NULL,
                      MPI_COMM_NULL,
                      .size = 1,
                      .node_size = 1,
                      .nodes = 1,
                      .cores = CPU_COUNT(&cores),
                      .node_cores = CPU_COUNT(&cores)};
}

bool cs_world_start(cs_world *world, cs_error *error) {
    int provided;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &provided);
    // Lines must leave whole, or the ranks' are mixed. MPICH has just cut stdout's own buffer to one byte.
    static char line_buffer[BUFSIZ];
    setvbuf(stdout, line_buffer, _IOLBF, sizeof line_buffer);
    *world = cs_world_of(MPI_COMM_WORLD);
    world->threads = cs_threads_start(world->cores);
    if (world->size == 1 && !cs_launcher_check_alone(error))
        return false;
    if (world->rank == 0)
        cs_launcher_warn_of_binding(world->node_cores);
    return true;
}

typedef enum { UNWINDING = -1, FAILED, SUCCEEDED } outcome;

// The worst of the ranks' outcomes, with the error of the lowest rank that has it.
static outcome worst_outcome(const cs_world *world, outcome own, cs_error *error) {
    int worst = own * world->size + world->rank;
    cs_allreduce(&worst, 1, MPI_INT, MPI_MIN, world->comm);
    if (worst >= world->size)
        return SUCCEEDED;
    cs_broadcast(error, sizeof *error, cs_wrap(worst, world->size), world->comm);
    return worst < 0 ? UNWINDING : FAILED;
}

bool cs_world_agree(const cs_world *world, bool ok, cs_error *error) {
    const outcome worst = worst_outcome(world, ok ? SUCCEEDED : FAILED, error);
    if (worst == UNWINDING) {
        cs_guard_current()->group_count--; // this one knows
        cs_abort(error);
    }
    return worst == SUCCEEDED;
}

bool cs_world_agree_late(const cs_world *world, cs_late_agreement *agreement, bool ok) {
    if (world->size == 1)
        return ok;
    if (agreement->pending)
        cs_wait(&agreement->request);
    agreement->pending = !agreement->failed;
    if (!agreement->pending)
        return false;
    agreement->failed = !ok;
    MPI_Iallreduce(MPI_IN_PLACE, &agreement->failed, 1, MPI_INT, MPI_MAX, world->comm, &agreement->request);
    return true;
}

bool cs_world_agree_at_last(const cs_world *world, cs_late_agreement *agreement, bool ok, cs_error *error) {
    if (agreement->pending)
        cs_wait(&agreement->request);
    agreement->pending = false;
    return cs_world_agree(world, ok, error);
}

int cs_world_finish(cs_world *world, bool ok, cs_error *error) {
    ok = cs_world_agree(world, ok, error);
    // Lone ranks of one launch all have rank 0; the first speaks for them.
    bool echo = world->size == 1 && !cs_launcher_check_alone(&(cs_error){0}) && cs_launcher_task() > 0;
    if (!ok && world->rank == 0 && !echo && error->message[0])
        cs_error_print(error);
    fflush(stdout);
    // A launcher kills the other ranks when one exits badly, so the message must be out by then.
    cs_barrier(world->comm);
    MPI_Comm_free(&world->node_comm);
    MPI_Finalize();
    return ok ? CS_EXIT_DONE : error->status;
}

static _Noreturn void unwind(cs_guard *guard, cs_error error) {
    while (guard->group_count > 0)
        worst_outcome(guard->groups[--guard->group_count], UNWINDING, &error);
    *guard->error = error;
    cs_guard_unwind(guard);
}

void cs_abort(const cs_error *error) {
    if (cs_guard_current())
        unwind(cs_guard_current(), *error);
    cs_error_print(error);
    int started, finished, ranks = 1;
    MPI_Initialized(&started);
    MPI_Finalized(&finished);
    if (started && !finished)
        MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    if (ranks > 1) {
        // Lets the launcher forward the message, and keeps MPI's own banner from following it.
        nanosleep(&(struct timespec){.tv_nsec = 100000000}, NULL);
        close(STDERR_FILENO);
        MPI_Abort(MPI_COMM_WORLD, error->status);
    }
    _exit(error->status);
}

static _Thread_local atomic_bool waiting;

const atomic_bool *cs_waiting_flag(void) {
    return &waiting;
}

static void poll_until_done(MPI_Request *request) {
    const double patience_s = 2e-3;
    double start = cs_now();
    for (;;) {
        // A large message advances a little with each poll, so poll in bursts.
        for (int poll = 0, done; poll < 64; poll++) {
            MPI_Test(request, &done, MPI_STATUS_IGNORE);
            if (done)
                return;
        }
        if (cs_now() - start < patience_s)
            sched_yield();
        else
            nanosleep(&(struct timespec){.tv_nsec = 20000}, NULL);
    }
}

void cs_wait(MPI_Request *request) {
    waiting = true;
    poll_until_done(request);
    waiting = false;
}

void cs_allreduce(void *values, size_t count, MPI_Datatype type, MPI_Op operation, MPI_Comm comm) {
    if (comm == MPI_COMM_NULL)
        return;
    int size;
    MPI_Type_size(type, &size);
    for (size_t done = 0; done < count; done += PIECE) {
        MPI_Request request;
        MPI_Iallreduce(MPI_IN_PLACE, (char *)values + done * size, (int)CS_MIN(PIECE, count - done), type,
                       operation, comm, &request);
        cs_wait(&request);
    }
}

void cs_broadcast(void *data, size_t bytes, int root, MPI_Comm comm) {
    for (size_t done = 0; comm != MPI_COMM_NULL && done < bytes; done += PIECE) {
        MPI_Request request;
        MPI_Ibcast((char *)data + done, (int)CS_MIN(PIECE, bytes - done), MPI_BYTE, root, comm, &request);
        cs_wait(&request);
    }
}

void cs_barrier(MPI_Comm comm) {
    MPI_Request request;
    MPI_Ibarrier(comm, &request);
    cs_wait(&request);
}

void cs_send(const void *data, size_t bytes, int to, MPI_Comm comm) {
    for (size_t done = 0; done < bytes; done += PIECE) {
        MPI_Request request;
        MPI_Isend((const char *)data + done, (int)CS_MIN(PIECE, bytes - done), MPI_BYTE, to, MESSAGE_TAG,
                  comm, &request);
        cs_wait(&request);
    }
}

void cs_receive(void *data, size_t bytes, int from, MPI_Comm comm) {
    for (size_t done = 0; done < bytes; done += PIECE) {
        MPI_Request request;
        MPI_Irecv((char *)data + done, (int)CS_MIN(PIECE, bytes - done), MPI_BYTE, from, MESSAGE_TAG, comm,
                  &request);
        cs_wait(&request);
    }
}

double cs_now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}
