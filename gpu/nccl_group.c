#include "gpu/nccl_group.h"

#include "core/base/memory.h"
#include "core/base/ticker.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

struct cs_nccl {
    cs_nccl_api api;
    ncclComm_t comm;
    const cs_device *device;
    CUstream stream;
    bool healthy; // all ranks have joined, and no call has failed
    cs_ticker watcher;
};

// A rank that has lost its peer would otherwise wait inside a kernel until the watchdog's long patience ends.
static bool watch(void *context, double elapsed_s, bool stopping) {
    (void)elapsed_s;
    if (stopping)
        return false;
    const cs_nccl *nccl = context;
    ncclResult_t state = ncclSuccess;
    const ncclResult_t asked = nccl->api.ncclCommGetAsyncError(nccl->comm, &state);
    if (asked == ncclSuccess && (state == ncclSuccess || state == ncclInProgress))
        return true;
    cs_error error;
    cs_error_set(
        &error, CS_EXIT_FAILED,
        "NCCL failed during a transfer: %s; NCCL_DEBUG=WARN tells more, and the same command goes on "
        "from the last checkpoint",
        nccl->api.ncclGetErrorString(asked == ncclSuccess ? state : asked));
    cs_abort(&error);
}

static bool check(cs_nccl *nccl, ncclResult_t result, const char *call, cs_error *error) {
    nccl->healthy = nccl->healthy && result == ncclSuccess;
    return result == ncclSuccess ||
           cs_fail(error, "%s failed: %s; NCCL_DEBUG=WARN tells more, and CLIMSEG_NCCL=0 takes MPI instead",
                   call, nccl->api.ncclGetErrorString(result));
}

#define NCCL(nccl, error, call, ...) check(nccl, (nccl)->api.call(__VA_ARGS__), #call, error)

cs_nccl *cs_nccl_create(const cs_device *device, cs_error *why_not) {
    const char *wanted = getenv("CLIMSEG_NCCL");
    if (wanted && strcmp(wanted, "0") == 0) {
        cs_error_set(why_not, CS_EXIT_FAILED, "CLIMSEG_NCCL=0");
        return NULL;
    }
    cs_nccl_api api;
    if (!cs_nccl_load(&api, why_not))
        return NULL;
    cs_nccl *nccl = cs_alloc(1, sizeof *nccl);
    *nccl = (cs_nccl){.api = api, .device = device, .stream = device->streams[CS_STREAM_NETWORK]};
    return nccl;
}

bool cs_nccl_join(cs_nccl *nccl, const cs_world *group, cs_error *error) {
    ncclUniqueId id = {0};
    if (!cs_world_agree(group, group->rank > 0 || NCCL(nccl, error, ncclGetUniqueId, &id), error))
        return false;
    cs_broadcast(&id, sizeof id, 0, group->comm);
    bool joined = NCCL(nccl, error, ncclCommInitRank, &nccl->comm, group->size, id, group->rank);
    if (!joined)
        nccl->comm = NULL;
    nccl->healthy = cs_world_agree(group, joined, error);
    if (nccl->healthy) {
        nccl->watcher = (cs_ticker){.tick = watch, .context = nccl, .name = "NCCL watcher", .period_s = 0.2};
        cs_ticker_start(&nccl->watcher);
    }
    return nccl->healthy;
}

static bool comes_to_rest(const cs_nccl *nccl) {
    const double give_up = cs_now() + 20;
    CUresult state;
    while ((state = nccl->device->api.cuStreamQuery(nccl->stream)) == CUDA_ERROR_NOT_READY &&
           cs_now() < give_up)
        nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
    return state == CUDA_SUCCESS;
}

void cs_nccl_free(cs_nccl *nccl) {
    if (nccl && nccl->watcher.tick)
        cs_ticker_stop(&nccl->watcher);
    if (nccl && nccl->comm) {
        // Aborting a sound communicator could cut off data that a slower rank still waits for.
        bool orderly = nccl->healthy && comes_to_rest(nccl);
        (void)(orderly ? nccl->api.ncclCommDestroy : nccl->api.ncclCommAbort)(nccl->comm);
    }
    free(nccl);
}

bool cs_nccl_sum(cs_nccl *nccl, void *values, size_t count, bool wide, cs_error *error) {
    return NCCL(nccl, error, ncclAllReduce, values, values, count, wide ? ncclFloat64 : ncclFloat32, ncclSum,
                nccl->comm, nccl->stream);
}

bool cs_nccl_swap(cs_nccl *nccl, const cs_swap *swaps, int count, cs_error *error) {
    if (!check(nccl, nccl->api.ncclGroupStart(), "ncclGroupStart", error))
        return false;
    bool ok = true;
    for (const cs_swap *swap = swaps; ok && swap < swaps + count; swap++)
        ok = NCCL(nccl, error, ncclSend, swap->sent, swap->sent_bytes, ncclUint8, swap->part, nccl->comm,
                  nccl->stream) &&
             NCCL(nccl, error, ncclRecv, swap->received, swap->received_bytes, ncclUint8, swap->part,
                  nccl->comm, nccl->stream);
    ncclResult_t ended = nccl->api.ncclGroupEnd();
    return ok && check(nccl, ended, "ncclGroupEnd", error);
}
