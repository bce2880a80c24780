#include "src/train/schedule.h"

#include "core/base/numeric.h"

#include <math.h>
#include <stddef.h>

const char *const cs_schedule_names[] = {"constant", "step", "exponential", "polynomial", "cosine", NULL};

double cs_schedule_rate(const cs_schedule *schedule, int64_t step, int64_t steps) {
    if (step <= schedule->warmup)
        return schedule->rate * (double)step / (double)schedule->warmup;
    double done = (double)(step - 1 - schedule->warmup), rest = (double)CS_MAX(steps - schedule->warmup, 1);
    double periods = done / (schedule->decay_steps ? (double)schedule->decay_steps : ceil(rest / 3));
    double progress = fmin(done / (schedule->decay_steps ? (double)schedule->decay_steps : rest), 1);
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
