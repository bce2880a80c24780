#include "src/monitor/heartbeat.h"

#include "core/base/memory.h"
#include "core/base/ticker.h"

typedef struct {
    cs_pulse pulse;
    bool is_last;
} message;

// Reduced by the minimum.
enum { IDLE, STOPPING, REDUCED_VALUES };

struct cs_heartbeat {
    pthread_mutex_t lock; // of the next two; never held in an MPI call
    cs_pulse own;
    cs_hearsay news;

    cs_ticker ticker;
    MPI_Comm comm;
    int next, previous;
    MPI_Request sending, receiving, reducing;
    message sent, received;
    double reduced[REDUCED_VALUES];
    bool all_stopping, heard_last;
};

// True also for a null request.
static bool is_done(MPI_Request *request) {
    int done = 0;
    for (int poll = 0; poll < 16 && !done; poll++)
        MPI_Test(request, &done, MPI_STATUS_IGNORE);
    return done;
}

static void speak(cs_heartbeat *self, const cs_pulse *own) {
    if (!is_done(&self->sending) || self->sent.is_last)
        return;
    self->sent.pulse = *own;
    self->sent.is_last = self->all_stopping;
    // Synchronous, so that beats do not pile up before a frozen rank.
    MPI_Issend(&self->sent, sizeof self->sent, MPI_BYTE, self->next, 0, self->comm, &self->sending);
}

static void hear(cs_heartbeat *self, cs_hearsay *news, double elapsed_s) {
    if (self->heard_last)
        return;
    news->silent_s += elapsed_s;
    if (self->receiving != MPI_REQUEST_NULL) {
        if (!is_done(&self->receiving))
            return;
        news->previous = self->received.pulse;
        news->silent_s = 0;
        self->heard_last = self->received.is_last;
    }
    if (!self->heard_last)
        MPI_Irecv(&self->received, sizeof self->received, MPI_BYTE, self->previous, 0, self->comm,
                  &self->receiving);
}

// All ranks see in the same reduction that all are stopping, so none starts one that the others miss.
static void reduce(cs_heartbeat *self, cs_hearsay *news, double idle_s, bool stopping) {
    if (self->reducing != MPI_REQUEST_NULL) {
        if (!is_done(&self->reducing))
            return;
        news->job_idle_s = self->reduced[IDLE];
        news->reductions++;
        self->all_stopping = self->reduced[STOPPING] > 0;
    }
    if (self->all_stopping)
        return;
    self->reduced[IDLE] = idle_s;
    self->reduced[STOPPING] = stopping;
    MPI_Iallreduce(MPI_IN_PLACE, self->reduced, REDUCED_VALUES, MPI_DOUBLE, MPI_MIN, self->comm,
                   &self->reducing);
}

static bool beat(void *context, double elapsed_s, bool stopping) {
    cs_heartbeat *self = context;
    pthread_mutex_lock(&self->lock);
    cs_pulse own = self->own;
    cs_hearsay news = self->news;
    pthread_mutex_unlock(&self->lock);

    reduce(self, &news, own.idle_s, stopping);
    speak(self, &own);
    hear(self, &news, elapsed_s);

    pthread_mutex_lock(&self->lock);
    self->news = news;
    pthread_mutex_unlock(&self->lock);
    return !(self->sent.is_last && self->heard_last && is_done(&self->sending));
}

cs_heartbeat *cs_heartbeat_start(const cs_world *world, const cs_pulse *first, double period_s) {
    int threading;
    MPI_Query_thread(&threading);
    if (world->size == 1 || threading < MPI_THREAD_MULTIPLE)
        return NULL;
    cs_heartbeat *self = cs_alloc(1, sizeof *self);
    self->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    self->own = *first;
    self->next = (world->rank + 1) % world->size;
    self->previous = (world->rank + world->size - 1) % world->size;
    self->news.previous = (cs_pulse){.rank = self->previous, .host = "an unknown host", .doing = "starting"};
    self->reducing = self->receiving = MPI_REQUEST_NULL;
    MPI_Comm_idup(world->comm, &self->comm, &self->sending);
    cs_wait(&self->sending);
    self->ticker = (cs_ticker){.tick = beat, .context = self, .name = "heartbeat", .period_s = period_s};
    cs_ticker_start(&self->ticker);
    return self;
}

cs_hearsay cs_heartbeat_exchange(cs_heartbeat *heartbeat, const cs_pulse *own) {
    pthread_mutex_lock(&heartbeat->lock);
    heartbeat->own = *own;
    cs_hearsay news = heartbeat->news;
    pthread_mutex_unlock(&heartbeat->lock);
    return news;
}

void cs_heartbeat_stop(cs_heartbeat *heartbeat) {
    cs_ticker_stop(&heartbeat->ticker);
    MPI_Comm_free(&heartbeat->comm);
}
