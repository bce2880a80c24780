// What travels between GPUs: the gradient among all ranks, and sums and halos among the bands of a sample.
// NCCL carries it where it can, and the host then never waits. Otherwise MPI does, through pinned memory.
// Exchanges are collective, and take their place in the compute stream's order.
#ifndef CS_GPU_LINKS_H
#define CS_GPU_LINKS_H

#include "gpu/nccl_group.h"

typedef struct {
    cs_world group; // its comm, rank and size; size is 1 or 0 where nothing travels
    cs_nccl *nccl;  // NULL for MPI
    char *staging;  // pinned
    char why_mpi[64];
} cs_link;

typedef struct {
    cs_device *device;
    const cs_plan *plan;
    cs_link gradient, bands;
    CUevent handoff; // between the compute and network streams
    CUevent summed;  // the whole gradient
    CUevent halo_staged;
    CUevent *staged;       // by bucket
    MPI_Request *requests; // for one halo
    int buckets_started;
} cs_links;

// Finds the groups.
void cs_links_start(cs_links *links, const cs_graph *graph, const cs_backend_settings *settings);

// `ready` is this rank's outcome so far. If any rank has failed, all fail with its error.
bool cs_links_connect(cs_links *links, cs_device *device, const cs_plan *plan, bool ready, cs_error *error);
void cs_links_free(cs_links *links);

// Sends the next bucket on its way.
bool cs_links_start_bucket(cs_links *links, cs_error *error);

// Sends the others and queues the end of the sum, which the compute stream awaits only when told to.
bool cs_links_finish_buckets(cs_links *links, cs_error *error);
bool cs_links_await_gradient(const cs_links *links, cs_error *error);

bool cs_links_sum_bands(cs_links *links, double *values, size_t count, cs_error *error);

// Work queued on the compute stream between these two runs while the rows travel.
bool cs_links_start_swap(cs_links *links, const cs_swap *swaps, int count, cs_error *error);
bool cs_links_end_swap(cs_links *links, const cs_swap *swaps, int count, cs_error *error);

#endif
