#include "core/base/numeric.h"
#include "src/train/schedule.h"
#include "tests/infra/unit_test.h"

#include <math.h>

// In a run of 70 steps with a warm-up of 10, as fractions of the rate.
static void rates_follow_their_formulas(void **state) {
    (void)state;
    const struct {
        cs_schedule_kind kind;
        int decay_steps, step;
        double final, expected;
    } cases[] = {
        {CS_SCHEDULE_COSINE, 0, 1, 0, 0.1},         {CS_SCHEDULE_STEP, 0, 10, 0, 1},
        {CS_SCHEDULE_CONSTANT, 0, 70, 0, 1},        {CS_SCHEDULE_STEP, 0, 30, 0, 1},
        {CS_SCHEDULE_STEP, 0, 31, 0, 0.25},         {CS_SCHEDULE_STEP, 5, 21, 0, 0.0625},
        {CS_SCHEDULE_STEP, 5, 70, 0.01, 0.01},      {CS_SCHEDULE_EXPONENTIAL, 0, 21, 0, 0.5},
        {CS_SCHEDULE_EXPONENTIAL, 4, 11, 0, 1},     {CS_SCHEDULE_POLYNOMIAL, 0, 41, 0, 0.25},
        {CS_SCHEDULE_POLYNOMIAL, 20, 60, 0.2, 0.2}, {CS_SCHEDULE_COSINE, 0, 11, 0, 1},
        {CS_SCHEDULE_COSINE, 0, 31, 0, 0.75},       {CS_SCHEDULE_COSINE, 0, 41, 0.2, 0.6},
    };
    for (int i = 0; i < CS_COUNT(cases); i++) {
        const cs_schedule schedule = {.kind = cases[i].kind,
                                      .rate = 3,
                                      .warmup = 10,
                                      .decay_steps = cases[i].decay_steps,
                                      .decay_rate = 0.25,
                                      .power = 2,
                                      .final = cases[i].final};
        double fraction = cs_schedule_rate(&schedule, cases[i].step, 70) / schedule.rate;
        if (!(fabs(fraction - cases[i].expected) < 1e-12))
            fail_msg("case %d gives %g, not %g", i, fraction, cases[i].expected);
    }
}

static void no_step_is_wasted_at_rate_zero(void **state) {
    (void)state;
    for (cs_schedule_kind kind = 0; cs_schedule_names[kind]; kind++)
        for (int steps = 1; steps < 8; steps++)
            for (int warmup = 0; warmup < 10; warmup++) {
                const cs_schedule schedule = {kind, 1, warmup, .decay_rate = 0.1, .power = 1};
                for (int step = 1; step <= steps; step++) {
                    double rate = cs_schedule_rate(&schedule, step, steps);
                    assert_true(rate > 0 && rate <= 1);
                }
            }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(rates_follow_their_formulas),
                                       cmocka_unit_test(no_step_is_wasted_at_rate_zero)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
