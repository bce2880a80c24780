#include "core/base/progress.h"

#include "core/base/launcher.h"
#include "core/base/numeric.h"
#include "core/base/world.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum { BAR_WIDTH = 20, ASSUMED_COLUMNS = 80 };
static const double REDRAW_EVERY_S = 0.1;

static bool is_watched(void) {
    const char *wish = getenv("CLIMSEG_PROGRESS"), *terminal = getenv("TERM");
    if (wish && *wish)
        return strcmp(wish, "0") != 0;
    // Open MPI gives each rank a terminal, wherever the output goes.
    return isatty(STDOUT_FILENO) && !cs_launcher_is_open_mpi() &&
           !(terminal && strcmp(terminal, "dumb") == 0);
}

cs_progress cs_progress_start(bool speaks, const char *label, int64_t done, int64_t total) {
    cs_progress progress = {
        .enabled = speaks && total > 0 && is_watched(), .first = done, .total = total, .started = cs_now()};
    snprintf(progress.label, sizeof progress.label, "%s", label);
    return progress;
}

static void format_time_left(const cs_progress *progress, int64_t done, char *text, size_t size) {
    if (done <= progress->first) {
        snprintf(text, size, "-:--");
        return;
    }
    double pace = (cs_now() - progress->started) / (double)(done - progress->first);
    long seconds = (long)CS_MIN(pace * (double)(progress->total - done) + 0.5, 1e9);
    if (seconds >= 3600)
        snprintf(text, size, "%ld:%02ld:%02ld", seconds / 3600, seconds / 60 % 60, seconds % 60);
    else
        snprintf(text, size, "%ld:%02ld", seconds / 60, seconds % 60);
}

static int terminal_columns(void) {
    struct winsize window;
    return ioctl(STDOUT_FILENO, TIOCGWINSZ, &window) == 0 && window.ws_col ? window.ws_col : ASSUMED_COLUMNS;
}

void cs_progress_update(cs_progress *progress, int64_t done, const char *note) {
    if (!progress->enabled || (progress->drawn && cs_now() - progress->drawn_at < REDRAW_EVERY_S))
        return;
    done = CS_MIN(done, progress->total);
    char bar[BAR_WIDTH + 1] = {0}, left[64], line[256];
    for (int i = 0; i < BAR_WIDTH; i++)
        bar[i] = (i + 1.0) / BAR_WIDTH <= (double)done / (double)progress->total ? '#' : '-';
    format_time_left(progress, done, left, sizeof left);
    snprintf(line, sizeof line, "%s [%s] %lld/%lld, %s left%s%s", progress->label, bar, (long long)done,
             (long long)progress->total, left, note ? ", " : "", note ? note : "");
    // A line that wraps could not be erased.
    printf("\r%.*s\033[K", terminal_columns() - 1, line);
    fflush(stdout);
    progress->drawn = true;
    progress->drawn_at = cs_now();
}

void cs_progress_clear(cs_progress *progress) {
    if (!progress->drawn)
        return;
    fputs("\r\033[K", stdout);
    fflush(stdout);
    progress->drawn = false;
}
