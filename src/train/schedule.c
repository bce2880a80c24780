#include "src/train/schedule.h"

#include "core/base/numeric.h"

#include <math.h>
#include <stddef.h>

const char *const cs_schedule_names[] = {"constant", "step",      "exponential", "polynomial",
                                         "cosine",   "multistep", NULL};

int64_t cs_schedule_fall(const cs_schedule *schedule, int64_t steps) {
    return schedule->decay_steps ? schedule->decay_steps : CS_MAX(steps - schedule->warmup, 1);
}

// Step for step MLPerf DeepCAM's, whose warm-up stays at its last value but one, and whose milestones count
// from the step after it. A warm-up of 1 would stay at 0 there, and is none here.
static double multistep_fraction(const cs_schedule *schedule, int64_t step) {
    const int64_t warmup = schedule->warmup > 1 ? schedule->warmup : 0;
    const double warmed = warmup ? (double)CS_MIN(step, warmup - 1) / (double)warmup : 1;
    double decayed = 1;
    for (int i = 0; i < schedule->milestones.count; i++)
        if (step >= schedule->milestones.values[i] + (warmup ? warmup + 1 : 0))
            decayed *= schedule->decay_rate;
    return warmed * fmax(decayed, schedule->final);
}

double cs_schedule_rate(const cs_schedule *schedule, int64_t step, int64_t steps) {
    if (schedule->kind == CS_SCHEDULE_MULTISTEP)
        return schedule->rate * multistep_fraction(schedule, step);
    if (step <= schedule->warmup)
        return schedule->rate * (double)step / (double)schedule->warmup;
    double done = (double)(step - 1 - schedule->warmup), rest = (double)CS_MAX(steps - schedule->warmup, 1);
    double periods = done / (schedule->decay_steps ? (double)schedule->decay_steps : ceil(rest / 3));
    double progress = fmin(done / (double)cs_schedule_fall(schedule, steps), 1);
    double final = schedule->final;
    switch (schedule->kind) {
    case CS_SCHEDULE_STEP:
        return schedule->rate * fmax(pow(schedule->decay_rate, floor(periods)), final);
    case CS_SCHEDULE_EXPONENTIAL:
        return schedule->rate * fmax(pow(schedule->decay_rate, periods), final);
    case CS_SCHEDULE_POLYNOMIAL:
        return schedule->rate * (final + (1 - final) * pow(1 - progress, schedule->power));
    case CS_SCHEDULE_COSINE:
        return schedule->rate * (final + (1 - final) * (1 + cos(M_PI * progress)) / 2);
    default:
        return schedule->rate;
    }
}
