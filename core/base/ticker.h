// A thread that does something at intervals.
#ifndef CS_CORE_BASE_TICKER_H
#define CS_CORE_BASE_TICKER_H

#include <pthread.h>
#include <semaphore.h>
#include <stdbool.h>

typedef struct {
    // Returns whether to go on. `elapsed_s` leaves out time in which the process was suspended. Once
    // `stopping`, calls follow each other quickly.
    bool (*tick)(void *context, double elapsed_s, bool stopping);
    void *context;
    const char *name;
    double period_s;

    pthread_t thread;
    sem_t stop;
} cs_ticker;

// Takes a ticker with its first four fields set, which must stay where it is. The thread gets no signals.
void cs_ticker_start(cs_ticker *ticker);

// Waits until `tick` returns false.
void cs_ticker_stop(cs_ticker *ticker);

#endif
