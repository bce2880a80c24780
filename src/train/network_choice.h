// Which network a run trains, and on which inputs: from the options, the preset or the initial model.
#ifndef CS_TRAIN_NETWORK_CHOICE_H
#define CS_TRAIN_NETWORK_CHOICE_H

#include "src/options/command.h"
#include "src/train/settings.h"

// Fills in the settings that the user left open, and `definition`, `parent` and `channels`. Collective.
bool cs_choose_network(cs_train_settings *settings, const cs_job *job, cs_error *error);

#endif
