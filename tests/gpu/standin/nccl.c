// NCCL on MPI. A call takes its input as early as its stream allows, and delivers its result as late.
#include "tests/gpu/standin/standin.h"

#include <mpi.h>
#include <nccl.h>
#include <sched.h>
#include <stdatomic.h>
#include <string.h>
#include <unistd.h>

enum { MOST_MESSAGES = 1024, MOST_RANKS = 64, JOINING_TAG = 31000 };

struct ncclComm {
    MPI_Comm ranks;
    int rank;
    atomic_bool lost;
};

typedef struct {
    void *target; // NULL for a message that is sent
    void *bytes;
    size_t size;
    CUstream stream;
} message;

static struct {
    bool open;
    int count;
    message messages[MOST_MESSAGES];
    MPI_Request requests[MOST_MESSAGES];
} group;

// MPI's own waits spin, which starves the other ranks of a small machine.
static void wait_for(MPI_Request *request) {
    for (int done = 0; MPI_Test(request, &done, MPI_STATUS_IGNORE), !done;)
        sched_yield();
}

const char *ncclGetErrorString(ncclResult_t result) {
    return result == ncclInvalidUsage ? "invalid usage" : "unhandled system error";
}

// The id is the root's rank in the job.
ncclResult_t ncclGetUniqueId(ncclUniqueId *id) {
    int root;
    MPI_Comm_rank(MPI_COMM_WORLD, &root);
    memcpy(id->internal, &root, sizeof root);
    return ncclSuccess;
}

typedef struct {
    int world_rank, rank, gpu;
} member;

static void meet(int root, member own, int size, member *members) {
    MPI_Request request;
    members[own.rank] = own;
    for (int i = 1; i < size && own.rank == 0; i++) {
        member other;
        MPI_Irecv(&other, 3, MPI_INT, MPI_ANY_SOURCE, JOINING_TAG, MPI_COMM_WORLD, &request);
        wait_for(&request);
        members[other.rank] = other;
    }
    for (int i = 1; i < size && own.rank == 0; i++)
        MPI_Send(members, 3 * size, MPI_INT, members[i].world_rank, JOINING_TAG + 1, MPI_COMM_WORLD);
    if (own.rank > 0) {
        MPI_Send(&own, 3, MPI_INT, root, JOINING_TAG, MPI_COMM_WORLD);
        MPI_Irecv(members, 3 * size, MPI_INT, root, JOINING_TAG + 1, MPI_COMM_WORLD, &request);
        wait_for(&request);
    }
}

ncclResult_t ncclCommInitRank(ncclComm_t *comm, int size, ncclUniqueId id, int rank) {
    STANDIN_REQUIRE(size <= MOST_RANKS);
    member own = {.rank = rank, .gpu = standin_current_gpu()}, members[MOST_RANKS] = {0};
    int root, world_ranks[MOST_RANKS];
    MPI_Comm_rank(MPI_COMM_WORLD, &own.world_rank);
    memcpy(&root, id.internal, sizeof root);
    meet(root, own, size, members);
    for (int i = 0; i < size; i++) {
        world_ranks[i] = members[i].world_rank;
        STANDIN_REQUIRE(i == rank || members[i].gpu != own.gpu);
    }
    MPI_Group world, chosen;
    MPI_Comm_group(MPI_COMM_WORLD, &world);
    MPI_Group_incl(world, size, world_ranks, &chosen);
    *comm = standin_new(sizeof **comm);
    MPI_Comm_create_group(MPI_COMM_WORLD, chosen, 0, &(*comm)->ranks);
    (*comm)->rank = rank;
    MPI_Group_free(&chosen);
    MPI_Group_free(&world);
    if (standin_setting("STANDIN_BROKEN_NCCL_RANK", -1) != rank)
        return ncclSuccess;
    ncclCommAbort(*comm);
    return ncclSystemError;
}

ncclResult_t ncclCommGetAsyncError(ncclComm_t comm, ncclResult_t *state) {
    *state = comm->lost ? ncclSystemError : ncclSuccess;
    return ncclSuccess;
}

ncclResult_t ncclCommAbort(ncclComm_t comm) {
    MPI_Comm_free(&comm->ranks);
    standin_delete(comm);
    return ncclSuccess;
}

ncclResult_t ncclCommDestroy(ncclComm_t comm) {
    return ncclCommAbort(comm);
}

// `source` is NULL for a message that is only received.
static message start_message(const void *source, void *target, size_t size, CUstream stream) {
    STANDIN_REQUIRE(standin_on_device(source ? source : target, size) && size <= INT32_MAX);
    // Now and then the other streams rush ahead, past any earlier result that they should have waited for.
    if (++standin_tally()->nccl_calls % 3 == 0)
        standin_drain_all_but(stream);
    message started = {target, standin_new(size), size, stream};
    standin_drain(stream);
    standin_open_device_memory();
    if (source)
        memcpy(started.bytes, source, size);
    if (target)
        memset(target, 0xFF, size);
    standin_close_device_memory();
    return started;
}

static void deliver(const void *data) {
    const message *arrived = data;
    if (arrived->target)
        memcpy(arrived->target, arrived->bytes, arrived->size);
    standin_delete(arrived->bytes);
}

ncclResult_t ncclAllReduce(const void *source, void *target, size_t count, ncclDataType_t type,
                           ncclRedOp_t operation, ncclComm_t comm, cudaStream_t stream) {
    STANDIN_REQUIRE(operation == ncclSum && (type == ncclFloat32 || type == ncclFloat64) && !group.open);
    comm->lost =
        standin_setting("STANDIN_LOST_NCCL_RANK", -1) == comm->rank && standin_tally()->nccl_calls >= 3;
    while (comm->lost)
        pause();
    message sum = start_message(source, target, count * (type == ncclFloat32 ? 4 : 8), stream);
    MPI_Request request;
    MPI_Iallreduce(MPI_IN_PLACE, sum.bytes, (int)count, type == ncclFloat32 ? MPI_FLOAT : MPI_DOUBLE, MPI_SUM,
                   comm->ranks, &request);
    wait_for(&request);
    standin_queue(stream, deliver, &sum, sizeof sum);
    return ncclSuccess;
}

ncclResult_t ncclGroupStart(void) {
    STANDIN_REQUIRE(!group.open);
    group.open = true;
    return ncclSuccess;
}

ncclResult_t ncclSend(const void *source, size_t count, ncclDataType_t type, int peer, ncclComm_t comm,
                      cudaStream_t stream) {
    STANDIN_REQUIRE(group.open && group.count < MOST_MESSAGES && type == ncclUint8);
    message *sent = &group.messages[group.count];
    *sent = start_message(source, NULL, count, stream);
    MPI_Isend(sent->bytes, (int)count, MPI_BYTE, peer, 0, comm->ranks, &group.requests[group.count++]);
    return ncclSuccess;
}

ncclResult_t ncclRecv(void *target, size_t count, ncclDataType_t type, int peer, ncclComm_t comm,
                      cudaStream_t stream) {
    STANDIN_REQUIRE(group.open && group.count < MOST_MESSAGES && type == ncclUint8);
    message *received = &group.messages[group.count];
    *received = start_message(NULL, target, count, stream);
    memset(received->bytes, 0xFF, count); // so that a message that is too short shows
    MPI_Irecv(received->bytes, (int)count, MPI_BYTE, peer, 0, comm->ranks, &group.requests[group.count++]);
    return ncclSuccess;
}

ncclResult_t ncclGroupEnd(void) {
    STANDIN_REQUIRE(group.open);
    for (int i = 0; i < group.count; i++) {
        wait_for(&group.requests[i]);
        standin_queue(group.messages[i].stream, deliver, &group.messages[i], sizeof(message));
    }
    group.open = false;
    group.count = 0;
    return ncclSuccess;
}
