// The driver's streams, events and graphs. A stream's work runs only when something waits for it.
#include "tests/gpu/standin/standin.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct task {
    struct task *next;
    void (*work)(const void *data);
    size_t bytes;
    _Alignas(16) char data[];
} task;

struct CUgraph_st {
    task *first, **end;
};

struct CUstream_st {
    struct CUgraph_st waiting;
    long queued, done;
    size_t earlier_bytes;
    double busy_until; // with a pace
    CUgraph captured;
    CUstream next;
};

// A point in a stream's work.
typedef struct {
    CUstream stream; // NULL for an event that was never recorded
    long position;
    double time; // with a pace
} point;

struct CUevent_st {
    point recorded;
    double time;
    bool timed, sleeps;
};

static struct {
    CUstream all, running;
    double delay;
    point last_graph; // its end
    long drains;      // waits that took the last graph to its end, after which a real device would idle
    long timer_waits; // a program sets its clock once a second, so their number varies
} streams;

__attribute__((destructor)) static void report_counts(void) {
    const standin_counts *counts = standin_tally();
    if (standin_setting("STANDIN_COUNTS", 0))
        fprintf(stderr, "stand-in: %ld waits, %ld drains, %ld allocations\n",
                counts->waits - streams.timer_waits, streams.drains, counts->allocations);
}

static bool reached(point goal) {
    return !goal.stream || goal.stream->done >= goal.position;
}

static void append(CUgraph list, void (*work)(const void *data), const void *data, size_t bytes) {
    task *fresh = standin_new(sizeof *fresh + bytes);
    fresh->work = work;
    fresh->bytes = bytes;
    memcpy(fresh->data, data, bytes);
    *(list->first ? list->end : &list->first) = fresh;
    list->end = &fresh->next;
}

void standin_queue(CUstream stream, void (*work)(const void *data), const void *data, size_t bytes) {
    STANDIN_REQUIRE(stream); // the default stream does not wait for the others
    if (standin_has_pace() && !stream->captured) {
        streams.running = stream;
        work(data);
        return;
    }
    append(stream->captured ? stream->captured : &stream->waiting, work, data, bytes);
    stream->queued += !stream->captured;
}

void standin_spend(double seconds) {
    streams.running->busy_until = fmax(streams.running->busy_until, standin_now()) + seconds;
}

long standin_bytes_since_newest_stream(void) {
    return streams.all ? (long)standin_device_bytes() - (long)streams.all->earlier_bytes : 0;
}

bool standin_capturing(CUstream stream) {
    return stream->captured != NULL;
}

static void reach(point goal) {
    if (reached(goal))
        return;
    standin_open_device_memory();
    while (goal.stream->done < goal.position) {
        task *next = goal.stream->waiting.first;
        goal.stream->waiting.first = next->next;
        next->work(next->data);
        goal.stream->done++;
        standin_delete(next);
    }
    standin_close_device_memory();
}

void standin_drain(CUstream stream) {
    STANDIN_REQUIRE(!stream->captured);
    reach((point){stream, stream->queued, 0});
    standin_wait_until(stream->busy_until, false);
}

void standin_drain_all_but(CUstream spared) {
    for (CUstream stream = streams.all; stream; stream = stream->next)
        if (stream != spared)
            standin_drain(stream);
}

CUresult cuStreamCreateWithPriority(CUstream *stream, unsigned int flags, int priority) {
    STANDIN_REQUIRE(flags == CU_STREAM_NON_BLOCKING && priority <= 0 && standin_current_gpu() >= 0);
    *stream = standin_new(sizeof **stream);
    (*stream)->earlier_bytes = standin_device_bytes();
    (*stream)->next = streams.all;
    streams.all = *stream;
    return CUDA_SUCCESS;
}

CUresult cuStreamDestroy(CUstream stream) {
    standin_drain_all_but(NULL);
    streams.last_graph = (point){0};
    CUstream *link = &streams.all;
    while (*link != stream)
        link = &(*link)->next;
    *link = stream->next;
    standin_delete(stream);
    return CUDA_SUCCESS;
}

CUresult cuStreamSynchronize(CUstream stream) {
    standin_tally()->waits++;
    const bool busy = !reached(streams.last_graph);
    standin_drain(stream);
    streams.drains += busy && reached(streams.last_graph);
    return CUDA_SUCCESS;
}

CUresult cuStreamQuery(CUstream stream) {
    bool idle = stream->done == stream->queued && stream->busy_until <= standin_now();
    standin_drain(stream);
    return idle ? CUDA_SUCCESS : CUDA_ERROR_NOT_READY;
}

static void run_wait(const void *data) {
    reach(*(const point *)data);
}

CUresult cuStreamWaitEvent(CUstream stream, CUevent event, unsigned int flags) {
    STANDIN_REQUIRE(flags == 0 && !stream->captured);
    standin_queue(stream, run_wait, &event->recorded, sizeof(point));
    stream->busy_until = fmax(stream->busy_until, event->recorded.time);
    return CUDA_SUCCESS;
}

CUresult cuEventCreate(CUevent *event, unsigned int flags) {
    *event = standin_new(sizeof **event);
    (*event)->timed = !(flags & CU_EVENT_DISABLE_TIMING);
    (*event)->sleeps = flags & CU_EVENT_BLOCKING_SYNC;
    standin_tally()->allocations++;
    return CUDA_SUCCESS;
}

CUresult cuEventDestroy(CUevent event) {
    standin_drain_all_but(NULL);
    standin_delete(event);
    return CUDA_SUCCESS;
}

void standin_delay_clock(double seconds) {
    streams.delay += seconds;
}

// The device's clock has an origin of its own.
static void run_record(const void *data) {
    const double paced = standin_has_pace() ? streams.running->busy_until : 0;
    (*(const CUevent *)data)->time = 1e5 + streams.delay + fmax(standin_now(), paced);
}

CUresult cuEventRecord(CUevent event, CUstream stream) {
    STANDIN_REQUIRE(!stream->captured);
    standin_queue(stream, run_record, (const void *)&event, sizeof(CUevent));
    event->recorded = (point){stream, stream->queued, stream->busy_until};
    return CUDA_SUCCESS;
}

CUresult cuEventQuery(CUevent event) {
    const point goal = event->recorded;
    const bool done = !goal.stream || (goal.stream->done >= goal.position && goal.time <= standin_now());
    return done ? CUDA_SUCCESS : CUDA_ERROR_NOT_READY;
}

CUresult cuEventSynchronize(CUevent event) {
    standin_tally()->waits++;
    streams.timer_waits += event->timed;
    const bool busy = !reached(streams.last_graph);
    reach(event->recorded);
    streams.drains += busy && reached(streams.last_graph);
    standin_wait_until(event->recorded.time, event->sleeps);
    return CUDA_SUCCESS;
}

#undef cuEventElapsedTime
CUresult cuEventElapsedTime(float *milliseconds, CUevent start, CUevent end) {
    STANDIN_REQUIRE(start->timed && end->timed && start->recorded.stream && end->recorded.stream);
    STANDIN_REQUIRE(cuEventQuery(start) == CUDA_SUCCESS && cuEventQuery(end) == CUDA_SUCCESS);
    *milliseconds = (float)(1e3 * (end->time - start->time));
    return CUDA_SUCCESS;
}

CUresult cuStreamBeginCapture(CUstream stream, CUstreamCaptureMode mode) {
    STANDIN_REQUIRE(!stream->captured && mode == CU_STREAM_CAPTURE_MODE_RELAXED);
    stream->captured = standin_new(sizeof *stream->captured);
    return CUDA_SUCCESS;
}

CUresult cuStreamEndCapture(CUstream stream, CUgraph *graph) {
    STANDIN_REQUIRE(stream->captured);
    *graph = stream->captured;
    stream->captured = NULL;
    return CUDA_SUCCESS;
}

CUresult cuGraphInstantiateWithFlags(CUgraphExec *instance, CUgraph graph, unsigned long long flags) {
    STANDIN_REQUIRE(flags == 0);
    CUgraph copy = standin_new(sizeof *copy);
    for (const task *node = graph->first; node; node = node->next)
        append(copy, node->work, node->data, node->bytes);
    *instance = (CUgraphExec)copy;
    standin_tally()->allocations++;
    return CUDA_SUCCESS;
}

CUresult cuGraphLaunch(CUgraphExec instance, CUstream stream) {
    STANDIN_REQUIRE(!stream->captured);
    for (const task *node = ((CUgraph)instance)->first; node; node = node->next)
        standin_queue(stream, node->work, node->data, node->bytes);
    streams.last_graph = (point){stream, stream->queued, 0};
    standin_tally()->graph_launches++;
    return CUDA_SUCCESS;
}

CUresult cuGraphDestroy(CUgraph graph) {
    for (task *node = graph->first, *next; node; node = next) {
        next = node->next;
        standin_delete(node);
    }
    standin_delete(graph);
    return CUDA_SUCCESS;
}

CUresult cuGraphExecDestroy(CUgraphExec instance) {
    return cuGraphDestroy((CUgraph)instance);
}
