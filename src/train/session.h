// What every mode of climseg-train is given.
#ifndef CS_TRAIN_SESSION_H
#define CS_TRAIN_SESSION_H

#include "src/train/journal.h"
#include "src/train/placement.h"
#include "src/train/settings.h"

typedef struct {
    const cs_job *job;
    cs_train_settings *settings; // resolved
    cs_monitor *monitor;
    cs_placement placement;
} cs_session;

// Ends the monitor's records, and says its table. Collective.
bool cs_session_summarise(const cs_session *session, cs_journal *journal, const cs_work_done *work,
                          cs_error *error);

// The grid of --grid, or the usual one, and then of --crop. Not collective.
void cs_session_grid(const cs_session *session, int *height, int *width);

#endif
