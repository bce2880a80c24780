// The "Name: value" lines at the start of a run.
#ifndef CS_TRAIN_BANNER_H
#define CS_TRAIN_BANNER_H

#include "src/train/data.h"
#include "src/train/journal.h"

// `backend` and `data` may each be NULL.
void cs_banner_print(cs_journal *journal, const cs_train_settings *settings, int ranks,
                     const cs_backend *backend, const cs_train_data *data);

#endif
