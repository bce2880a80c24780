// --benchmark: prediction and training steps on random samples.
#ifndef CS_TRAIN_BENCHMARK_H
#define CS_TRAIN_BENCHMARK_H

#include "src/train/session.h"

// Collective, and all ranks get the same outcome.
bool cs_benchmark(const cs_session *session, cs_error *error);

// The seconds of a training step and of a validation step on this grid, from a few of each. Collective
// likewise.
bool cs_time_few_steps(const cs_session *session, int height, int width, double seconds[CS_TRAIN + 1],
                       cs_error *error);

#endif
