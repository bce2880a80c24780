// The learning rate as a function of the global step alone, so that it is exact after a resume.
#ifndef CS_TRAIN_SCHEDULE_H
#define CS_TRAIN_SCHEDULE_H

#include <stdint.h>

typedef enum {
    CS_SCHEDULE_CONSTANT,
    CS_SCHEDULE_STEP,
    CS_SCHEDULE_EXPONENTIAL,
    CS_SCHEDULE_POLYNOMIAL,
    CS_SCHEDULE_COSINE
} cs_schedule_kind;
extern const char *const cs_schedule_names[];

typedef struct {
    cs_schedule_kind kind;
    double rate;
    int64_t warmup;      // steps
    int64_t decay_steps; // 0 takes it from the run's length
    double decay_rate, power;
    double final; // the least fraction of `rate`
} cs_schedule;

// The rate of step `step`, from 1, in a run of `steps`.
double cs_schedule_rate(const cs_schedule *schedule, int64_t step, int64_t steps);

#endif
