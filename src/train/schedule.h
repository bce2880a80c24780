// The learning rate as a function of the global step alone, so that it is exact after a resume.
#ifndef CS_TRAIN_SCHEDULE_H
#define CS_TRAIN_SCHEDULE_H

#include "src/options/table.h"

typedef enum {
    CS_SCHEDULE_CONSTANT,
    CS_SCHEDULE_STEP,
    CS_SCHEDULE_EXPONENTIAL,
    CS_SCHEDULE_POLYNOMIAL,
    CS_SCHEDULE_COSINE,
    CS_SCHEDULE_MULTISTEP
} cs_schedule_kind;
extern const char *const cs_schedule_names[];

typedef struct {
    cs_schedule_kind kind;
    double rate;
    int64_t warmup;      // steps
    int64_t decay_steps; // 0 takes it from the run's length
    double decay_rate, power;
    double final; // the least fraction of `rate`
    cs_int_list milestones;
} cs_schedule;

// The steps that a polynomial or cosine fall takes.
int64_t cs_schedule_fall(const cs_schedule *schedule, int64_t steps);

// The rate of step `step`, from 1, in a run of `steps`.
double cs_schedule_rate(const cs_schedule *schedule, int64_t step, int64_t steps);

#endif
