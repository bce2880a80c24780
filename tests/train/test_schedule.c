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

// DeepCAM's reference points for batches of 256 and 1024.
static void multistep_is_deepcam_s(void **state) {
    (void)state;
    const struct {
        int warmup, step;
        double expected;
    } cases[] = {{0, 1, 1},           {0, 1099, 1},        {0, 1100, 0.1},      {0, 4096, 0.01},
                 {200, 1, 0.005},     {200, 199, 0.995},   {200, 200, 0.995},   {200, 1300, 0.995},
                 {200, 1301, 0.0995}, {200, 4296, 0.0995}, {200, 4297, 0.00995}};
    for (int i = 0; i < CS_COUNT(cases); i++) {
        const cs_schedule schedule = {CS_SCHEDULE_MULTISTEP, 1, cases[i].warmup, .decay_rate = 0.1,
                                      .milestones = {2, {1100, 4096}}};
        assert_true(fabs(cs_schedule_rate(&schedule, cases[i].step, 5000) - cases[i].expected) < 1e-12);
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
                                       cmocka_unit_test(multistep_is_deepcam_s),
                                       cmocka_unit_test(no_step_is_wasted_at_rate_zero)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
