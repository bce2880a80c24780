// The epoch loop.
#ifndef CS_TRAIN_TRAINER_H
#define CS_TRAIN_TRAINER_H

#include "src/train/session.h"

// Collective, and all ranks get the same outcome.
bool cs_train(const cs_session *session, cs_error *error);

#endif
