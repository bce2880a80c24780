// --dry-run: the plan and its memory, with nothing large allocated and nothing written.
#ifndef CS_TRAIN_DRY_RUN_H
#define CS_TRAIN_DRY_RUN_H

#include "src/train/session.h"

// Collective, and all ranks get the same outcome.
bool cs_dry_run(const cs_session *session, cs_error *error);

#endif
