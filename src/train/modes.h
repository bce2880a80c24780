// Chooses among the things that climseg-train can do.
#ifndef CS_TRAIN_MODES_H
#define CS_TRAIN_MODES_H

#include "src/train/settings.h"

// Runs the mode that the settings ask for. It has the form of a cs_command's `run`. Collective, and all ranks
// get the same outcome.
bool cs_train_main(void *settings, const cs_job *job, cs_error *error);

#endif
