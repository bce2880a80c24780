#include "core/base/ticker.h"

#include "core/base/numeric.h"
#include "core/base/region.h"
#include "core/base/world.h"

#include <signal.h>
#include <string.h>
#include <time.h>

static const double STOPPING_PERIOD_S = 5e-4;

// Returns whether the stop came.
static bool pause_for(cs_ticker *ticker, double seconds) {
    struct timespec until;
    clock_gettime(CLOCK_REALTIME, &until);
    long long nanoseconds = until.tv_nsec + (long long)(seconds * 1e9);
    until.tv_sec += nanoseconds / 1000000000;
    until.tv_nsec = nanoseconds % 1000000000;
    return sem_timedwait(&ticker->stop, &until) == 0;
}

static void *keep_ticking(void *argument) {
    cs_ticker *ticker = argument;
    cs_region_name_thread(ticker->name);
    double before = cs_now(), elapsed_s = 0;
    for (bool stopping = false; ticker->tick(ticker->context, elapsed_s, stopping);) {
        stopping |= pause_for(ticker, stopping ? STOPPING_PERIOD_S : ticker->period_s);
        double now = cs_now();
        elapsed_s = CS_MIN(now - before, 2 * ticker->period_s);
        before = now;
    }
    return NULL;
}

void cs_ticker_start(cs_ticker *ticker) {
    sigset_t all, before;
    sigfillset(&all);
    sem_init(&ticker->stop, 0, 0);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int failure = pthread_create(&ticker->thread, NULL, keep_ticking, ticker);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (failure) {
        cs_error error;
        cs_error_set(&error, CS_EXIT_FAILED, "cannot start the %s thread: %s; raise ulimit -u or -v",
                     ticker->name, strerror(failure));
        cs_abort(&error);
    }
}

void cs_ticker_stop(cs_ticker *ticker) {
    sem_post(&ticker->stop);
    pthread_join(ticker->thread, NULL);
    sem_destroy(&ticker->stop);
}
