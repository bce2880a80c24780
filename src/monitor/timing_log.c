#include "src/monitor/timing_log.h"

#include "core/base/memory.h"
#include "core/base/world.h"
#include "io/file/files.h"
#include "io/output/text.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { EARLY_SPANS = 1024 };
static const double FLUSH_EVERY_S = 1;

struct cs_timing_log {
    const cs_origin *origin;
    char *path; // NULL until it is opened
    FILE *file;
    double flushed_at;
    int failure; // an errno value, or 0
    cs_span early[EARLY_SPANS];
    int early_count;
};

cs_timing_log *cs_timing_log_create(const cs_origin *origin) {
    cs_timing_log *log = cs_alloc(1, sizeof *log);
    log->origin = origin;
    return log;
}

// A killed run may have left half a row. Returns the length that stays, or -1.
static off_t cut_to_whole_rows(FILE *file) {
    if (fseeko(file, 0, SEEK_END) != 0)
        return -1;
    off_t length = ftello(file);
    for (char last; length > 0; length--) {
        if (pread(fileno(file), &last, 1, length - 1) != 1)
            return -1;
        if (last == '\n')
            break;
    }
    return length >= 0 && ftruncate(fileno(file), length) == 0 ? length : -1;
}

// An earlier run in this folder may have had more ranks.
static void remove_stale_logs(const char *folder, int ranks) {
    for (bool removed = true; removed; ranks++) {
        char *path = cs_format("%s/%d", folder, ranks);
        removed = unlink(path) == 0;
        free(path);
    }
}

bool cs_timing_log_open(cs_timing_log *log, const char *output, int ranks, bool append, cs_error *error) {
    char *folder = cs_path_join(output, "time_logger_output");
    log->path = cs_format("%s/%d", folder, log->origin->rank);
    bool ok = cs_make_folders(folder, error);
    if (ok && !append && log->origin->rank == 0)
        remove_stale_logs(folder, ranks);
    free(folder);
    if (!ok)
        return false;

    log->file = fopen(log->path, append ? "a+e" : "we");
    off_t length = log->file && append ? cut_to_whole_rows(log->file) : 0;
    if (!log->file || length < 0)
        return cs_fail(error, "%s: cannot write the timing log: %s; choose another --output", log->path,
                       strerror(errno));
    if (length == 0)
        fputs("Epoch,Rank,Action Name,Action Description,Start,End,Time Taken,PID,Thread\n", log->file);
    for (int i = 0; i < log->early_count; i++)
        cs_timing_log_add(log, &log->early[i]);
    return true;
}

static void write_row(FILE *out, const cs_origin *origin, const cs_span *span) {
    fprintf(out, "%lld,%d,%s,", (long long)span->epoch, origin->rank, cs_region_name(span->kind));
    if (span->detail[0])
        cs_write_csv_text(out, span->detail);
    else if (span->step)
        fprintf(out, "step %lld", (long long)span->step);
    else if (span->epoch)
        fprintf(out, "epoch %lld", (long long)span->epoch);
    fprintf(out, ",%.6f,%.6f,%.6f,%d,", span->start + origin->to_common_clock,
            span->end + origin->to_common_clock, span->end - span->start, origin->pid);
    cs_write_csv_text(out, span->thread);
    fputc('\n', out);
}

void cs_timing_log_add(cs_timing_log *log, const cs_span *span) {
    // A survey of many files must leave room for the regions around it.
    int room = span->kind == CS_REGION_READ_SAMPLE ? EARLY_SPANS / 2 : EARLY_SPANS;
    if (!log->path && log->early_count < room)
        log->early[log->early_count++] = *span;
    if (!log->file)
        return;
    write_row(log->file, log->origin, span);
    if (cs_now() - log->flushed_at >= FLUSH_EVERY_S) {
        fflush(log->file);
        log->flushed_at = cs_now();
    }
    if (ferror(log->file)) {
        log->failure = errno ? errno : EIO;
        cs_warn("%s: %s; the timing log ends here", log->path, strerror(log->failure));
        fclose(log->file);
        log->file = NULL;
    }
}

bool cs_timing_log_close(cs_timing_log *log, cs_error *error) {
    if (!log)
        return true;
    if (log->file && fclose(log->file) != 0)
        log->failure = errno;
    const bool ok = !log->failure || cs_fail_to_write(log->path, log->failure, error);
    free(log->path);
    free(log);
    return ok;
}
