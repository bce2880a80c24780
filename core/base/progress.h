// A one-line progress bar with the time left. It is drawn only where stdout is a terminal, or where
// CLIMSEG_PROGRESS=1 says that a launcher forwards stdout to one (0 turns it off).
#ifndef CS_CORE_BASE_PROGRESS_H
#define CS_CORE_BASE_PROGRESS_H

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    bool enabled, drawn;
    char label[48];
    int64_t first, total;
    double started, drawn_at;
} cs_progress;

// `speaks` is true on the one rank that draws. `done` of `total` were done before, as in a resumed run.
cs_progress cs_progress_start(bool speaks, const char *label, int64_t done, int64_t total);

// Redraws, at most ten times a second. `note` ("loss 0.31") may be NULL.
void cs_progress_update(cs_progress *progress, int64_t done, const char *note);

// Erases the bar: call it before printing a line, and at the end. The next update draws it again.
void cs_progress_clear(cs_progress *progress);

#endif
