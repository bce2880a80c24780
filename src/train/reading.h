// --disable-training: the input path alone, to find out how fast it could feed a network.
#ifndef CS_TRAIN_READING_H
#define CS_TRAIN_READING_H

#include "src/train/session.h"

// Collective, and all ranks get the same outcome.
bool cs_read_without_training(const cs_session *session, cs_error *error);

#endif
