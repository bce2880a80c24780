#include "gpu/links.h"

#include "core/base/memory.h"

#include <stdlib.h>
#include <string.h>

static cs_world group_of(MPI_Comm comm) {
    cs_world group = {.comm = comm};
    MPI_Comm_rank(comm, &group.rank);
    MPI_Comm_size(comm, &group.size);
    return group;
}

static bool is_used(const cs_link *link) {
    return link->group.size > 1;
}

void cs_links_start(cs_links *links, const cs_graph *graph, const cs_backend_settings *settings) {
    *links = (cs_links){0};
    if (settings->training && settings->world)
        links->gradient.group = group_of(settings->world->comm);
    if (graph->parts > 1)
        links->bands.group = group_of(settings->band_comm);
}

typedef char gpu_address[MPI_MAX_PROCESSOR_NAME + 64];

static bool shares_its_gpu(const cs_device *device, const cs_world *group) {
    gpu_address *all = cs_alloc(group->size, sizeof *all);
    char *own = all[group->rank];
    int length = 0;
    MPI_Get_processor_name(own, &length);
    snprintf(own + length, sizeof *all - length, " %s", device->bus);
    cs_world_agree(group, true, &(cs_error){0}); // that memory sufficed
    MPI_Request request;
    MPI_Iallgather(MPI_IN_PLACE, 0, MPI_BYTE, all, sizeof *all, MPI_BYTE, group->comm, &request);
    cs_wait(&request);
    int users = 0;
    for (int rank = 0; rank < group->size; rank++)
        users += strcmp(all[rank], own) == 0;
    free(all);
    return users > 1;
}

// NCCL connects on first use, so a network that it cannot use shows here and not in step 1.
static bool try_nccl(cs_links *links, const cs_link *link, cs_error *error) {
    cs_device *device = links->device;
    char *address = NULL;
    double ranks = 1;
    bool ready = cs_device_allocate(device, sizeof ranks, &address, error) &&
                 cs_device_write(device, address, &ranks, sizeof ranks, error);
    return cs_world_agree(&link->group, ready, error) && cs_nccl_sum(link->nccl, address, 1, true, error) &&
           cs_device_wait(device, CS_STREAM_NETWORK, error) &&
           cs_device_read(device, address, &ranks, sizeof ranks, error) &&
           (ranks == link->group.size ||
            cs_fail(error, "NCCL counted %g of %d ranks; set CLIMSEG_NCCL=0 to take MPI instead", ranks,
                    link->group.size));
}

static bool connect_link(cs_links *links, cs_link *link, size_t staging_bytes, cs_error *error) {
    if (!is_used(link))
        return true;
    cs_error why_not;
    if (shares_its_gpu(links->device, &link->group))
        cs_error_set(&why_not, CS_EXIT_FAILED, "ranks share a GPU");
    else
        link->nccl = cs_nccl_create(links->device, &why_not);
    if (cs_world_agree(&link->group, link->nccl != NULL, &why_not))
        return cs_nccl_join(link->nccl, &link->group, error) && try_nccl(links, link, error);
    cs_nccl_free(link->nccl);
    link->nccl = NULL;
    snprintf(link->why_mpi, sizeof link->why_mpi, "%.63s", why_not.message);
    return cs_device_pin(links->device, staging_bytes, &link->staging, error);
}

static size_t most_band_bytes(const cs_plan *plan) {
    size_t most = 0;
    for (const cs_step *step = plan->steps; step < plan->steps + plan->step_count; step++) {
        size_t bytes = step->kind == CS_STEP_BAND_SUM ? step->sum.count * sizeof(double) : 0;
        for (int i = 0; step->kind == CS_STEP_HALO_START && i < step->halo.count; i++)
            bytes += plan->swaps[step->halo.first + i].sent_bytes +
                     plan->swaps[step->halo.first + i].received_bytes;
        most = CS_MAX(most, bytes);
    }
    return most;
}

static bool make_events(cs_links *links, cs_error *error) {
    links->staged = cs_alloc(links->plan->buckets, sizeof(CUevent));
    for (int bucket = 0; bucket < links->plan->buckets; bucket++)
        if (!cs_device_new_event(links->device, CS_EVENT_WAKES, &links->staged[bucket], error))
            return false;
    return cs_device_new_event(links->device, CS_EVENT_ORDERS, &links->handoff, error) &&
           cs_device_new_event(links->device, CS_EVENT_ORDERS, &links->halo_staged, error) &&
           cs_device_new_event(links->device, CS_EVENT_ORDERS, &links->summed, error);
}

bool cs_links_connect(cs_links *links, cs_device *device, const cs_plan *plan, bool ready, cs_error *error) {
    const cs_world *everyone = is_used(&links->gradient) ? &links->gradient.group : &links->bands.group;
    if (everyone->size < 2)
        return ready;
    if (!cs_world_agree(everyone, ready, error))
        return false;
    links->device = device;
    links->plan = plan;
    links->requests = cs_alloc(2 * (size_t)plan->swap_count, sizeof(MPI_Request));
    const size_t gradient_bytes = plan->graph->trainable_floats * sizeof(float);
    return cs_world_agree(everyone, make_events(links, error), error) &&
           cs_world_agree(everyone, connect_link(links, &links->gradient, gradient_bytes, error), error) &&
           cs_world_agree(everyone, connect_link(links, &links->bands, most_band_bytes(plan), error), error);
}

void cs_links_free(cs_links *links) {
    cs_nccl_free(links->bands.nccl);
    cs_nccl_free(links->gradient.nccl);
    free((void *)links->staged);
    free(links->requests);
}

static bool to_network(const cs_links *links, cs_error *error) {
    return cs_device_order(links->device, CS_STREAM_COMPUTE, CS_STREAM_NETWORK, links->handoff, error);
}

static bool from_network(const cs_links *links, cs_error *error) {
    return cs_device_order(links->device, CS_STREAM_NETWORK, CS_STREAM_COMPUTE, links->handoff, error);
}

typedef struct {
    float *values, *staging;
    size_t count;
} bucket_range;

static bucket_range range_of(const cs_links *links, int bucket) {
    const cs_plan *plan = links->plan;
    size_t begin = bucket ? plan->bucket_ends[bucket - 1] : 0;
    return (bucket_range){plan->resident.slots[CS_SLOT_GRADIENT] + begin,
                          links->gradient.nccl ? NULL : (float *)links->gradient.staging + begin,
                          plan->bucket_ends[bucket] - begin};
}

bool cs_links_start_bucket(cs_links *links, cs_error *error) {
    if (!is_used(&links->gradient))
        return true;
    const cs_device *device = links->device;
    const int bucket = links->buckets_started++;
    const bucket_range range = range_of(links, bucket);
    if (!to_network(links, error))
        return false;
    if (links->gradient.nccl)
        return cs_nccl_sum(links->gradient.nccl, range.values, range.count, false, error);
    CUstream stream = device->streams[CS_STREAM_NETWORK];
    return CS_DRIVER(device, error, cuMemcpyDtoHAsync, range.staging, cs_device_pointer(range.values),
                     range.count * sizeof(float), stream) &&
           CS_DRIVER(device, error, cuEventRecord, links->staged[bucket], stream);
}

// The GPU is still busy with later layers meanwhile. The way back is the upload stream, since the network
// stream is already waiting for the last bucket.
static bool sum_staged_bucket(const cs_links *links, int bucket, cs_error *error) {
    const cs_device *device = links->device;
    const bucket_range range = range_of(links, bucket);
    if (!CS_DRIVER(device, error, cuEventSynchronize, links->staged[bucket]))
        return false;
    cs_allreduce(range.staging, range.count, MPI_FLOAT, MPI_SUM, links->gradient.group.comm);
    return CS_DRIVER(device, error, cuMemcpyHtoDAsync, cs_device_pointer(range.values), range.staging,
                     range.count * sizeof(float), device->streams[CS_STREAM_UPLOAD]);
}

bool cs_links_finish_buckets(cs_links *links, cs_error *error) {
    if (!is_used(&links->gradient))
        return true;
    while (links->buckets_started < links->plan->buckets)
        if (!cs_links_start_bucket(links, error))
            return false;
    links->buckets_started = 0;
    for (int bucket = 0; !links->gradient.nccl && bucket < links->plan->buckets; bucket++)
        if (!sum_staged_bucket(links, bucket, error))
            return false;
    CUstream last = links->device->streams[links->gradient.nccl ? CS_STREAM_NETWORK : CS_STREAM_UPLOAD];
    return CS_DRIVER(links->device, error, cuEventRecord, links->summed, last);
}

bool cs_links_await_gradient(const cs_links *links, cs_error *error) {
    const cs_device *device = links->device;
    return !is_used(&links->gradient) ||
           CS_DRIVER(device, error, cuStreamWaitEvent, device->streams[CS_STREAM_COMPUTE], links->summed, 0);
}

// The staging memory is free again by the next exchange, which waits for this stream before it writes there.
static bool unstage(const cs_links *links, void *address, const char *staged, size_t bytes, cs_error *error) {
    return CS_DRIVER(links->device, error, cuMemcpyHtoDAsync, cs_device_pointer(address), staged, bytes,
                     links->device->streams[CS_STREAM_COMPUTE]);
}

bool cs_links_sum_bands(cs_links *links, double *values, size_t count, cs_error *error) {
    const cs_link *link = &links->bands;
    if (link->nccl)
        return to_network(links, error) && cs_nccl_sum(link->nccl, values, count, true, error) &&
               from_network(links, error);
    if (!cs_device_read(links->device, values, link->staging, count * sizeof *values, error))
        return false;
    cs_allreduce(link->staging, count, MPI_DOUBLE, MPI_SUM, link->group.comm);
    return unstage(links, values, link->staging, count * sizeof *values, error);
}

// The staging memory holds each swap's sent bytes, then its received ones.
static void swap_staged(const cs_links *links, const cs_swap *swaps, int count) {
    MPI_Comm comm = links->bands.group.comm;
    char *next = links->bands.staging;
    for (int i = 0; i < count; i++) {
        // Counted in doubles, which reaches further than an int of bytes.
        MPI_Isend(next, (int)(swaps[i].sent_bytes / sizeof(double)), MPI_DOUBLE, swaps[i].part, 0, comm,
                  &links->requests[2 * i]);
        next += swaps[i].sent_bytes;
        MPI_Irecv(next, (int)(swaps[i].received_bytes / sizeof(double)), MPI_DOUBLE, swaps[i].part, 0, comm,
                  &links->requests[2 * i + 1]);
        next += swaps[i].received_bytes;
    }
    for (int i = 0; i < 2 * count; i++)
        cs_wait(&links->requests[i]);
}

bool cs_links_start_swap(cs_links *links, const cs_swap *swaps, int count, cs_error *error) {
    const cs_device *device = links->device;
    if (links->bands.nccl)
        return to_network(links, error) && cs_nccl_swap(links->bands.nccl, swaps, count, error);
    char *next = links->bands.staging;
    for (const cs_swap *swap = swaps; swap < swaps + count; swap++) {
        if (!CS_DRIVER(device, error, cuMemcpyDtoHAsync, next, cs_device_pointer(swap->sent),
                       swap->sent_bytes, device->streams[CS_STREAM_COMPUTE]))
            return false;
        next += swap->sent_bytes + swap->received_bytes;
    }
    return CS_DRIVER(device, error, cuEventRecord, links->halo_staged, device->streams[CS_STREAM_COMPUTE]);
}

bool cs_links_end_swap(cs_links *links, const cs_swap *swaps, int count, cs_error *error) {
    if (links->bands.nccl)
        return from_network(links, error);
    if (!CS_DRIVER(links->device, error, cuEventSynchronize, links->halo_staged))
        return false;
    swap_staged(links, swaps, count);
    const char *next = links->bands.staging;
    for (const cs_swap *swap = swaps; swap < swaps + count; swap++) {
        if (!unstage(links, swap->received, next + swap->sent_bytes, swap->received_bytes, error))
            return false;
        next += swap->sent_bytes + swap->received_bytes;
    }
    return true;
}
