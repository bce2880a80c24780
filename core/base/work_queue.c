#include "core/base/work_queue.h"

#include "core/base/memory.h"
#include "core/base/region.h"
#include "core/base/world.h"

#include <omp.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    void *task;
    bool done;
} entry;

typedef struct {
    cs_work_queue *queue;
    pthread_t thread;
    int number;
} worker;

struct cs_work_queue {
    cs_work_settings settings;
    worker *workers;
    int worker_count;

    pthread_mutex_t mutex; // guards what follows
    pthread_cond_t has_work, has_result;
    entry *entries;              // task n is entry n % capacity
    int64_t taken, started, put; // in rising order
    bool closing;
};

static void *work(void *argument) {
    const worker *self = argument;
    cs_work_queue *queue = self->queue;
    char name[32];
    snprintf(name, sizeof name, "%s %d", queue->settings.name, self->number);
    cs_region_name_thread(name);
    omp_set_num_threads(1);
    pthread_mutex_lock(&queue->mutex);
    while (!queue->closing) {
        if (queue->started == queue->put) {
            pthread_cond_wait(&queue->has_work, &queue->mutex);
            continue;
        }
        entry *next = &queue->entries[queue->started++ % queue->settings.capacity];
        pthread_mutex_unlock(&queue->mutex);
        queue->settings.run(queue->settings.context, next->task, self->number);
        pthread_mutex_lock(&queue->mutex);
        next->done = true;
        pthread_cond_signal(&queue->has_result);
    }
    pthread_mutex_unlock(&queue->mutex);
    return NULL;
}

cs_work_queue *cs_work_queue_create(const cs_work_settings *settings, cs_error *error) {
    cs_work_queue *queue = cs_alloc(1, sizeof *queue);
    queue->settings = *settings;
    queue->workers = cs_alloc(settings->threads, sizeof *queue->workers);
    queue->entries = cs_alloc(settings->capacity, sizeof *queue->entries);
    pthread_mutex_init(&queue->mutex, NULL);
    pthread_cond_init(&queue->has_work, NULL);
    pthread_cond_init(&queue->has_result, NULL);
    for (; queue->worker_count < settings->threads; queue->worker_count++) {
        worker *next = &queue->workers[queue->worker_count];
        *next = (worker){.queue = queue, .number = queue->worker_count};
        int failure = pthread_create(&next->thread, NULL, work, next);
        if (failure) {
            cs_error_set(error, CS_EXIT_FAILED, "cannot start %s thread %d: %s; lower --read-threads",
                         settings->name, next->number, strerror(failure));
            cs_work_queue_destroy(queue);
            return NULL;
        }
    }
    return queue;
}

void cs_work_queue_destroy(cs_work_queue *queue) {
    if (!queue)
        return;
    pthread_mutex_lock(&queue->mutex);
    queue->closing = true;
    pthread_cond_broadcast(&queue->has_work);
    pthread_mutex_unlock(&queue->mutex);
    for (int i = 0; i < queue->worker_count; i++)
        pthread_join(queue->workers[i].thread, NULL);
    pthread_mutex_destroy(&queue->mutex);
    pthread_cond_destroy(&queue->has_work);
    pthread_cond_destroy(&queue->has_result);
    free(queue->workers);
    free(queue->entries);
    free(queue);
}

int cs_work_queue_count(const cs_work_queue *queue) {
    return (int)(queue->put - queue->taken);
}

void cs_work_queue_put(cs_work_queue *queue, void *task) {
    if (cs_work_queue_count(queue) == queue->settings.capacity)
        cs_abort(&(cs_error){CS_EXIT_FAILED, "internal: more tasks than their queue was made for"});
    pthread_mutex_lock(&queue->mutex);
    queue->entries[queue->put++ % queue->settings.capacity] = (entry){task, false};
    pthread_cond_signal(&queue->has_work);
    pthread_mutex_unlock(&queue->mutex);
}

void *cs_work_queue_take(cs_work_queue *queue) {
    if (cs_work_queue_count(queue) == 0)
        return NULL;
    const entry *oldest = &queue->entries[queue->taken++ % queue->settings.capacity];
    pthread_mutex_lock(&queue->mutex);
    while (!oldest->done)
        pthread_cond_wait(&queue->has_result, &queue->mutex);
    pthread_mutex_unlock(&queue->mutex);
    return oldest->task;
}

void cs_work_queue_cancel(cs_work_queue *queue) {
    pthread_mutex_lock(&queue->mutex);
    queue->put = queue->started;
    pthread_mutex_unlock(&queue->mutex);
    while (cs_work_queue_count(queue) > 0)
        cs_work_queue_take(queue);
}
