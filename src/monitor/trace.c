#include "src/monitor/trace.h"

#include "core/base/numeric.h"
#include "core/base/text_stream.h"
#include "io/file/files.h"
#include "io/output/text.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_SPANS = 200000, TRACE_TAG = 7401 };

void cs_trace_add(cs_trace *trace, const cs_span *span) {
    bool start_up = span->steps_at_start == 0 && span->kind != CS_REGION_READ_SAMPLE;
    bool in_range = span->steps_at_start <= trace->last_step && span->steps_at_end >= trace->first_step;
    if (!start_up && !in_range)
        return;
    if (trace->count == MOST_SPANS) {
        trace->overflowed = true;
        return;
    }
    if (trace->count == trace->capacity) {
        trace->capacity = CS_MAX(2 * trace->capacity, 1024);
        trace->spans = cs_resize(trace->spans, trace->capacity, sizeof *trace->spans);
    }
    trace->spans[trace->count++] = *span;
}

static void write_name(FILE *out, const char *of, int rank, int thread_id, const char *name) {
    fprintf(out, ",\n{\"ph\":\"M\",\"name\":\"%s\",\"pid\":%d,\"tid\":%d,\"args\":{\"name\":", of, rank,
            thread_id);
    cs_write_json_text(out, name);
    fputs("}}", out);
}

static void write_span(FILE *out, const cs_span *span, int rank, double zero) {
    fprintf(out, ",\n{\"ph\":\"X\",\"name\":\"%s\",\"pid\":%d,\"tid\":%d,\"ts\":%.3f,\"dur\":%.3f,",
            cs_region_name(span->kind), rank, span->thread_id, 1e6 * (span->start - zero),
            1e6 * (span->end - span->start));
    fprintf(out, "\"args\":{\"epoch\":%lld", (long long)span->epoch);
    if (span->step)
        fprintf(out, ",\"step\":%lld", (long long)span->step);
    if (span->kind == CS_REGION_READ_SAMPLE)
        fprintf(out, ",\"bytes\":%lld", (long long)span->number);
    if (span->detail[0]) {
        fputs(",\"detail\":", out);
        cs_write_json_text(out, span->detail);
    }
    fputs("}}", out);
}

static void write_thread_names(FILE *out, const cs_trace *trace, int rank) {
    int *named = cs_alloc(trace->count + 1, sizeof *named), count = 0;
    for (size_t i = 0; i < trace->count; i++) {
        const cs_span *span = &trace->spans[i];
        int place = 0;
        while (place < count && named[place] != span->thread_id)
            place++;
        if (place == count) {
            named[count++] = span->thread_id;
            write_name(out, "thread_name", rank, span->thread_id, span->thread);
        }
    }
    free(named);
}

// Each event has a comma before it.
static char *format_events(const cs_trace *trace, const cs_origin *origin, double zero) {
    cs_text_stream events;
    FILE *out = cs_text_stream_open(&events);
    char *name = cs_format("rank %d on %s", origin->rank, origin->host);
    write_name(out, "process_name", origin->rank, 0, name);
    free(name);
    write_thread_names(out, trace, origin->rank);
    for (size_t i = 0; i < trace->count; i++)
        write_span(out, &trace->spans[i], origin->rank, zero);
    return cs_text_stream_close(&events);
}

// Synchronous, so that the ranks' texts do not pile up on rank 0.
static void send_events(const char *events, MPI_Comm comm) {
    int size = (int)strlen(events) + 1;
    MPI_Request request;
    MPI_Issend(&size, 1, MPI_INT, 0, TRACE_TAG, comm, &request);
    cs_wait(&request);
    MPI_Isend(events, size, MPI_CHAR, 0, TRACE_TAG, comm, &request);
    cs_wait(&request);
}

static char *receive_events(int from, MPI_Comm comm) {
    int size;
    MPI_Request request;
    MPI_Irecv(&size, 1, MPI_INT, from, TRACE_TAG, comm, &request);
    cs_wait(&request);
    char *events = cs_alloc(size, 1);
    MPI_Irecv(events, size, MPI_CHAR, from, TRACE_TAG, comm, &request);
    cs_wait(&request);
    return events;
}

// Takes every rank's events even without a file, since they wait to send them.
static bool collect(FILE *out, const char *own_events, const cs_world *world) {
    if (out)
        fprintf(out, "{\"displayTimeUnit\":\"ms\",\"traceEvents\":[%s", own_events + 1);
    for (int rank = 1; rank < world->size; rank++) {
        char *events = receive_events(rank, world->comm);
        if (out)
            fputs(events, out);
        free(events);
    }
    if (!out)
        return false;
    fputs("\n]}\n", out);
    bool written = !ferror(out);
    return fclose(out) == 0 && written;
}

static bool write_file(const char *path, const char *own_events, const cs_world *world, cs_error *error) {
    cs_replacement file;
    bool begun = cs_replacement_begin(&file, path, error);
    bool written = collect(begun ? fopen(file.temporary, "we") : NULL, own_events, world);
    if (begun && !written)
        cs_error_set(error, CS_EXIT_FAILED, "%s: cannot write the trace: %s; check the folder and its space",
                     path, strerror(errno));
    return begun && cs_replacement_end(&file, written, error);
}

bool cs_trace_write(const cs_trace *trace, const cs_world *world, const cs_origin *origin, double started,
                    const char *path, cs_error *error) {
    double zero = started + origin->to_common_clock;
    cs_allreduce(&zero, 1, MPI_DOUBLE, MPI_MIN, world->comm);
    char *events = format_events(trace, origin, zero - origin->to_common_clock);
    bool ok = true;
    if (world->rank == 0)
        ok = write_file(path, events, world, error);
    else
        send_events(events, world->comm);
    free(events);
    if (world->rank == 0 && trace->overflowed)
        cs_warn("%s has only the first %d regions of each rank; narrow --timeline-steps", path, MOST_SPANS);
    return ok;
}
