// Tasks that worker threads run, and that come back in the order in which they were put. They also start in
// that order. One thread makes all the calls.
#ifndef CS_CORE_BASE_WORK_QUEUE_H
#define CS_CORE_BASE_WORK_QUEUE_H

#include "core/base/error.h"

typedef struct {
    const char *name; // "reader" names the threads "reader 0", "reader 1" and so on
    int threads;
    int capacity; // the most tasks that are put and not yet taken
    // `worker` is the thread's number. OpenMP gives it no further threads.
    void (*run)(void *context, void *task, int worker);
    void *context;
} cs_work_settings;

typedef struct cs_work_queue cs_work_queue;

// Returns NULL if a thread cannot start.
cs_work_queue *cs_work_queue_create(const cs_work_settings *settings, cs_error *error);
// Cancels first. Takes NULL.
void cs_work_queue_destroy(cs_work_queue *queue);

void cs_work_queue_put(cs_work_queue *queue, void *task);
// Waits for the oldest task; NULL if there is none.
void *cs_work_queue_take(cs_work_queue *queue);
// Tasks that are put and not yet taken.
int cs_work_queue_count(const cs_work_queue *queue);
// Forgets all tasks, and waits for those that have started.
void cs_work_queue_cancel(cs_work_queue *queue);

#endif
