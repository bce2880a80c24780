#include "core/net/exchange.h"

#include "core/base/memory.h"
#include "core/base/numeric.h"

#include <pthread.h>
#include <stdlib.h>
#include <time.h>

// In floats. Nothing can hide the last bucket, so it is small, and earlier ones grow from it.
enum { LAST_BUCKET = 1 << 13, LARGE_BUCKET = 1 << 20, LARGEST_MESSAGE = 1 << 28 };

struct cs_exchange {
    MPI_Comm comm;
    float *gradient;
    size_t *ends;
    MPI_Request *requests;
    int messages, started, completed;
    // MPI moves a non-blocking message only inside its calls, so a thread makes them during the pass.
    pthread_t mover;
    pthread_mutex_t lock;
    pthread_cond_t wake;
    bool has_mover, closing;
};

int cs_plan_buckets(const cs_graph *graph, size_t *ends) {
    int count = 0;
    size_t wanted = LAST_BUCKET;
    ends[count++] = graph->trainable_floats;
    for (int i = 1; i < graph->op_count; i++)
        if (ends[count - 1] - graph->ops[i].gradient_end >= wanted) {
            ends[count++] = graph->ops[i].gradient_end;
            wanted = CS_MIN(4 * wanted, (size_t)LARGE_BUCKET);
        }
    for (int i = 0; i < count / 2; i++) {
        size_t end = ends[i];
        ends[i] = ends[count - 1 - i];
        ends[count - 1 - i] = end;
    }
    return count;
}

static void *move_messages(void *argument) {
    cs_exchange *exchange = argument;
    pthread_mutex_lock(&exchange->lock);
    while (!exchange->closing) {
        if (exchange->completed == exchange->started) {
            pthread_cond_wait(&exchange->wake, &exchange->lock);
            continue;
        }
        for (int poll = 0, done; poll < 16 && exchange->completed < exchange->started; poll++) {
            MPI_Test(&exchange->requests[exchange->completed], &done, MPI_STATUS_IGNORE);
            exchange->completed += done;
        }
        pthread_mutex_unlock(&exchange->lock);
        nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
        pthread_mutex_lock(&exchange->lock);
    }
    pthread_mutex_unlock(&exchange->lock);
    return NULL;
}

static void plan_messages(cs_exchange *exchange, const cs_graph *graph) {
    size_t *buckets = cs_alloc(graph->op_count, sizeof *buckets), end = 0;
    int count = cs_plan_buckets(graph, buckets);
    size_t most = count + graph->trainable_floats / LARGEST_MESSAGE;
    exchange->ends = cs_alloc(most, sizeof *exchange->ends);
    exchange->requests = cs_alloc(most, sizeof *exchange->requests);
    for (int i = 0; i < count; i++)
        while (end < buckets[i])
            end = exchange->ends[exchange->messages++] = CS_MIN(buckets[i], end + LARGEST_MESSAGE);
    free(buckets);
}

cs_exchange *cs_exchange_create(const cs_graph *graph, const cs_world *world, float *gradient) {
    if (!world || world->size == 1)
        return NULL;
    cs_exchange *exchange = cs_alloc(1, sizeof *exchange);
    exchange->gradient = gradient;
    plan_messages(exchange, graph);
    // Its own communicator, since a rank without samples starts these messages at another moment.
    MPI_Request request;
    MPI_Comm_idup(world->comm, &exchange->comm, &request);
    cs_wait(&request);

    int threading;
    MPI_Query_thread(&threading);
    pthread_mutex_init(&exchange->lock, NULL);
    pthread_cond_init(&exchange->wake, NULL);
    exchange->has_mover = threading == MPI_THREAD_MULTIPLE &&
                          pthread_create(&exchange->mover, NULL, move_messages, exchange) == 0;
    return exchange;
}

void cs_exchange_free(cs_exchange *exchange) {
    if (!exchange)
        return;
    pthread_mutex_lock(&exchange->lock);
    exchange->closing = true;
    pthread_cond_signal(&exchange->wake);
    pthread_mutex_unlock(&exchange->lock);
    if (exchange->has_mover)
        pthread_join(exchange->mover, NULL);
    pthread_mutex_destroy(&exchange->lock);
    pthread_cond_destroy(&exchange->wake);
    MPI_Comm_free(&exchange->comm);
    free(exchange->ends);
    free(exchange->requests);
    free(exchange);
}

void cs_exchange_offer(cs_exchange *exchange, size_t end) {
    if (!exchange)
        return;
    pthread_mutex_lock(&exchange->lock);
    for (; exchange->started < exchange->messages && exchange->ends[exchange->started] <= end;
         exchange->started++) {
        int next = exchange->started;
        size_t start = next ? exchange->ends[next - 1] : 0;
        MPI_Iallreduce(MPI_IN_PLACE, exchange->gradient + start, (int)(exchange->ends[next] - start),
                       MPI_FLOAT, MPI_SUM, exchange->comm, &exchange->requests[next]);
        pthread_cond_signal(&exchange->wake);
    }
    pthread_mutex_unlock(&exchange->lock);
}

void cs_exchange_finish(cs_exchange *exchange) {
    if (!exchange)
        return;
    cs_exchange_offer(exchange, SIZE_MAX);
    pthread_mutex_lock(&exchange->lock);
    for (int i = exchange->completed; i < exchange->messages; i++)
        cs_wait(&exchange->requests[i]);
    exchange->started = exchange->completed = 0;
    pthread_mutex_unlock(&exchange->lock);
}
