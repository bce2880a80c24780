// What climseg-train can do. All are collective, and all ranks get the same outcome.
#ifndef CS_TRAIN_MODES_H
#define CS_TRAIN_MODES_H

#include "src/train/journal.h"
#include "src/train/placement.h"
#include "src/train/settings.h"

typedef struct {
    const cs_job *job;
    cs_train_settings *settings; // resolved
    cs_monitor *monitor;
    cs_placement placement;
} cs_session;

// Runs the mode that the settings ask for. It has the form of a cs_command's `run`.
bool cs_train_main(void *settings, const cs_job *job, cs_error *error);

bool cs_train(const cs_session *session, cs_error *error);
bool cs_benchmark(const cs_session *session, cs_error *error);
bool cs_read_without_training(const cs_session *session, cs_error *error);
bool cs_dry_run(const cs_session *session, cs_error *error);

// Ends the monitor's records, and says its table.
bool cs_session_summarise(const cs_session *session, cs_journal *journal, const cs_work_done *work,
                          cs_error *error);

// The grid of --grid, or the usual one, and then of --crop. Not collective.
void cs_session_grid(const cs_session *session, int *height, int *width);

#endif
