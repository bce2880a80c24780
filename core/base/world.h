// The job's ranks. "Collective" means that every rank of the communicator must make the call.
#ifndef CS_CORE_BASE_WORLD_H
#define CS_CORE_BASE_WORLD_H

#include "core/base/error.h"

#include <mpi.h>
#include <stddef.h>
#ifndef __cplusplus
#include <stdatomic.h>
#endif

typedef struct cs_world {
    MPI_Comm comm, node_comm; // all ranks; those that share this node's memory
    int rank, size;
    int node_rank, node_size; // this rank among those of its node
    int node, nodes;          // this node among the job's
    int cores, threads;       // this rank's share of the node's cores; OpenMP's threads, by default as many
    int node_cores;           // those that its node's ranks may use together
} cs_world;

// Starts MPI, asking for MPI_THREAD_MULTIPLE, and shares out the cores. Collective. Fails, with `world`
// usable for cs_world_finish, where a launcher started several tasks that MPI sees as lone ranks.
bool cs_world_start(cs_world *world, cs_error *error);

// The world of a communicator, in a process that has started MPI; all but `threads`. Collective. The caller
// frees `node_comm`.
cs_world cs_world_of(MPI_Comm comm);
// One rank that makes no call to MPI: cs_world_agree, cs_allreduce and cs_broadcast return at once for
// MPI_COMM_NULL.
cs_world cs_world_alone(void);

// Makes a local outcome common. Collective. If any rank failed, all get the lowest such rank's error.
bool cs_world_agree(const cs_world *world, bool ok, cs_error *error);

// Tells a loop on all ranks when one has failed, a round later, so that no round waits for the slowest rank.
// It starts as zeros, and ends with cs_world_agree_at_last.
typedef struct {
    MPI_Request request;
    bool pending;
    int failed;
} cs_late_agreement;

// Whether all ranks were ok at the last call. Collective, with the same answer on all ranks.
bool cs_world_agree_late(const cs_world *world, cs_late_agreement *agreement, bool ok);
bool cs_world_agree_at_last(const cs_world *world, cs_late_agreement *agreement, bool ok, cs_error *error);

// Agrees, prints the error once, stops MPI and returns the exit status. Collective.
int cs_world_finish(cs_world *world, bool ok, cs_error *error);

// For a failure that the other ranks cannot be told of: prints it and ends them all. Any thread.
// Under a guard it ends only the call, on all the ranks that make it.
_Noreturn void cs_abort(const cs_error *error);

// Waits without spinning against other work, as MPI's own waits do. MPI's errors end the job.
void cs_wait(MPI_Request *request);

#ifndef __cplusplus
// The calling thread's flag that is set while it is in cs_wait, for another thread to watch.
const atomic_bool *cs_waiting_flag(void);
#endif

// Collectives built on cs_wait. The reduction is in place.
void cs_allreduce(void *values, size_t count, MPI_Datatype type, MPI_Op operation, MPI_Comm comm);
void cs_broadcast(void *data, size_t bytes, int root, MPI_Comm comm);
void cs_barrier(MPI_Comm comm);

// Messages of any length, in order, between two ranks. Both wait.
void cs_send(const void *data, size_t bytes, int to, MPI_Comm comm);
void cs_receive(void *data, size_t bytes, int from, MPI_Comm comm);

// Seconds on a monotonic clock. Any thread.
double cs_now(void);

#endif
