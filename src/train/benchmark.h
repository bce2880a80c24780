// --benchmark: prediction and training steps on random samples.
#ifndef CS_TRAIN_BENCHMARK_H
#define CS_TRAIN_BENCHMARK_H

#include "src/train/session.h"

// Collective, and all ranks get the same outcome.
bool cs_benchmark(const cs_session *session, cs_error *error);

#endif
