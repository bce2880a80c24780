// Exchanges the rows that neighbouring bands share, and their gradients.
#include "core/net/halo.h"
#include "core/base/memory.h"
#include "cpu/host/parts.h"

#include <stdlib.h>
#include <string.h>

// The rows of one tensor and sample that are shared with one band.
typedef struct {
    int part;
    size_t lent_floats, borrowed_floats;
    float *lent, *borrowed;
} transfer;

struct cs_halo_plan {
    cs_halo_link *links;
    transfer *transfers;
    MPI_Request *requests;
    float *inbox;          // gradients wait here to be added
    int in_flight;         // transfers
    const cs_op *due_back; // the halo whose gradients are the next to be sent
};

// Lists an operation's transfers in `buffers`; with NULL, only their sizes. Both ends list theirs in the
// same order, which is how the messages are matched.
static int list_transfers(const cs_host *host, struct cs_halo_plan *plan, const cs_op *op, float **buffers,
                          int samples) {
    int count = 0;
    for (int i = 0; i < op->inputs; i++) {
        int tensor = op->stack[i], links = cs_halo_links(host->graph, tensor, plan->links);
        for (int sample = 0; sample < samples && (!buffers || buffers[tensor]); sample++) {
            cs_image image =
                buffers ? cs_host_image(host, buffers[tensor], tensor, sample) : cs_host_shape(host, tensor);
            size_t row_floats = (size_t)image.width * image.stride;
            for (const cs_halo_link *link = plan->links; link < plan->links + links; link++)
                plan->transfers[count++] =
                    (transfer){link->part, link->lent_rows * row_floats, link->borrowed_rows * row_floats,
                               buffers ? cs_pixel(&image, link->lent_row, 0) : NULL,
                               buffers ? cs_pixel(&image, link->borrowed_row, 0) : NULL};
        }
    }
    return count;
}

struct cs_halo_plan *cs_host_plan_halos(const cs_host *host) {
    const cs_graph *graph = host->graph;
    if (graph->parts == 1 && !graph->ring)
        return NULL;
    size_t most_transfers = 0, most_floats = 0;
    for (int i = 0; i < graph->op_count; i++)
        most_transfers = CS_MAX(most_transfers, (size_t)graph->ops[i].inputs);
    most_transfers *= (size_t)cs_most_halo_links(graph) * host->backend.pass_samples;

    struct cs_halo_plan *plan = cs_alloc(1, sizeof *plan);
    plan->links = cs_alloc(cs_most_halo_links(graph), sizeof *plan->links);
    plan->transfers = cs_alloc(most_transfers, sizeof *plan->transfers);
    plan->requests = cs_alloc(2 * most_transfers, sizeof *plan->requests);
    for (const cs_op *op = graph->ops; op < graph->ops + graph->op_count; op++) {
        if (op->kind != CS_OP_HALO || !host->backend.settings.training)
            continue;
        size_t floats = 0;
        for (int i = list_transfers(host, plan, op, NULL, host->backend.pass_samples) - 1; i >= 0; i--)
            floats += plan->transfers[i].lent_floats;
        most_floats = CS_MAX(most_floats, floats);
    }
    plan->inbox = cs_alloc(most_floats, sizeof(float));
    return plan;
}

void cs_host_free_halos(struct cs_halo_plan *plan) {
    if (!plan)
        return;
    free(plan->links);
    free(plan->transfers);
    free(plan->requests);
    free(plan->inbox);
    free(plan);
}

static void start_swap(const cs_host *host, int part, const float *sent, size_t sent_floats, float *received,
                       size_t received_floats, MPI_Request requests[2]) {
    MPI_Comm comm = host->backend.settings.band_comm;
    if (part == host->graph->part) {
        // NOLINTNEXTLINE(clang-analyzer-core.NonNullParamChecker): rows are NULL only while they are measured
        memcpy(received, sent, sent_floats * sizeof(float));
        requests[0] = requests[1] = MPI_REQUEST_NULL;
        return;
    }
    MPI_Irecv(received, (int)received_floats, MPI_FLOAT, part, 0, comm, &requests[0]);
    MPI_Isend(sent, (int)sent_floats, MPI_FLOAT, part, 0, comm, &requests[1]);
}

void cs_host_halo(cs_host *host, const cs_op *op) {
    struct cs_halo_plan *plan = host->halo_plan;
    plan->in_flight = list_transfers(host, plan, op, host->values, host->samples);
    for (int i = 0; i < plan->in_flight; i++) {
        const transfer *rows = &plan->transfers[i];
        start_swap(host, rows->part, rows->lent, rows->lent_floats, rows->borrowed, rows->borrowed_floats,
                   &plan->requests[2 * i]);
    }
}

void cs_host_await_halo(cs_host *host) {
    struct cs_halo_plan *plan = host->halo_plan;
    if (!plan)
        return;
    for (int i = 0; i < 2 * plan->in_flight; i++)
        if (plan->requests[i] != MPI_REQUEST_NULL)
            cs_wait(&plan->requests[i]);
    plan->in_flight = 0;
}

void cs_host_expect_halo_backward(cs_host *host, const cs_op *op) {
    host->halo_plan->due_back = op;
}

void cs_host_return_halo(cs_host *host) {
    struct cs_halo_plan *plan = host->halo_plan;
    if (!plan || !plan->due_back)
        return;
    plan->in_flight = list_transfers(host, plan, plan->due_back, host->gradients, host->samples);
    plan->due_back = NULL;
    float *inbox = plan->inbox;
    for (int i = 0; i < plan->in_flight; i++) {
        const transfer *rows = &plan->transfers[i];
        start_swap(host, rows->part, rows->borrowed, rows->borrowed_floats, inbox, rows->lent_floats,
                   &plan->requests[2 * i]);
        inbox += rows->lent_floats;
    }
}

void cs_host_halo_backward(cs_host *host) {
    struct cs_halo_plan *plan = host->halo_plan;
    cs_host_return_halo(host);
    const int count = plan->in_flight;
    cs_host_await_halo(host);
    const float *inbox = plan->inbox;
    for (const transfer *rows = plan->transfers; rows < plan->transfers + count; rows++) {
#pragma omp simd
        for (size_t i = 0; i < rows->lent_floats; i++)
            rows->lent[i] += inbox[i];
        inbox += rows->lent_floats;
        memset(rows->borrowed, 0, rows->borrowed_floats * sizeof(float));
    }
}
