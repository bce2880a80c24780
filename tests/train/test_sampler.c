#include "core/base/random.h"
#include "src/train/sampler.h"
#include "tests/infra/unit_test.h"

#include <string.h>

enum { MOST_SAMPLES = 60, MOST_POOLS = 3, TRIALS = 500 };

static void fill_shuffled(int64_t *list, int64_t count, uint64_t key) {
    for (int64_t i = 0; i < count; i++)
        list[i] = i;
    cs_shuffle(list, count, key);
}

// Notes in `step_of` the step in which one group takes each of its samples, from `position` on.
static void play_group(cs_sampler sampler, int64_t position, int *step_of) {
    int64_t list[MOST_SAMPLES], next = 0;
    fill_shuffled(list, sampler.pools[sampler.pool].count, 1);
    cs_sampler_seek(&sampler, position);
    int64_t steps = cs_sampler_steps_left(&sampler), own = cs_sampler_keep_own(&sampler, steps, list);
    for (int step = 1; step <= steps; step++) {
        int64_t before = cs_sampler_taken(&sampler), count = cs_sampler_advance(&sampler);
        assert_true(cs_sampler_taken(&sampler) > before);
        assert_in_range(count, 0, sampler.batch);
        for (; count > 0; count--) {
            assert_int_equal(step_of[list[next]], 0);
            step_of[list[next++]] = step;
        }
    }
    assert_int_equal(next, own);
    assert_int_equal(cs_sampler_taken(&sampler), cs_sampler_count(&sampler));
}

static void a_step_holds_the_next_samples_whatever_the_groups(void **state) {
    (void)state;
    cs_random random = {.key = 1};
    for (int trial = 0; trial < TRIALS; trial++) {
        cs_pool pool = {1 + cs_random_below(&random, MOST_SAMPLES), 1 + cs_random_below(&random, 9), 0};
        int64_t batch = 1 + cs_random_below(&random, 4), position = cs_random_below(&random, pool.count + 1);
        int step_of[MOST_SAMPLES] = {0};
        for (int group = 0; group < pool.groups; group++)
            play_group((cs_sampler){&pool, 1, 0, group, batch}, position, step_of);
        int64_t order[MOST_SAMPLES];
        fill_shuffled(order, pool.count, 1);
        for (int64_t i = 0; i < pool.count; i++)
            assert_int_equal(step_of[order[i]],
                             i < position ? 0 : 1 + (i - position) / (pool.groups * batch));
    }
}

static void unequal_pools_are_used_once_and_found_again(void **state) {
    (void)state;
    cs_random random = {.key = 2};
    for (int trial = 0; trial < TRIALS; trial++) {
        cs_pool pools[MOST_POOLS], found[MOST_POOLS];
        for (int i = 0; i < MOST_POOLS; i++)
            pools[i] = (cs_pool){cs_random_below(&random, MOST_SAMPLES), 1 + cs_random_below(&random, 4), 0};
        cs_sampler sampler = {pools, MOST_POOLS, trial % MOST_POOLS, 0, 1 + cs_random_below(&random, 3)};
        int step_of[MOST_SAMPLES] = {0};
        for (sampler.group = 0; sampler.group < pools[sampler.pool].groups; sampler.group++)
            play_group(sampler, 0, step_of);
        for (int64_t i = 0; i < pools[sampler.pool].count; i++)
            assert_int_not_equal(step_of[i], 0);

        cs_sampler_seek(&sampler, 0);
        while (cs_sampler_steps_left(&sampler) > 0) {
            cs_sampler_advance(&sampler);
            memcpy(found, pools, sizeof pools);
            cs_sampler_seek(&(cs_sampler){found, MOST_POOLS, 0, 0, sampler.batch},
                            cs_sampler_taken(&sampler));
            assert_memory_equal(found, pools, sizeof pools);
        }
    }
}

static void shuffling_favours_no_place(void **state) {
    (void)state;
    enum { COUNT = 5, KEYS = 20000 };
    int seen[COUNT][COUNT] = {0};
    for (uint64_t key = 0; key < KEYS; key++) {
        int64_t list[COUNT];
        fill_shuffled(list, COUNT, key);
        for (int place = 0; place < COUNT; place++)
            seen[place][list[place]]++;
    }
    for (int cell = 0; cell < COUNT * COUNT; cell++)
        assert_in_range(seen[cell / COUNT][cell % COUNT], KEYS / COUNT - 250, KEYS / COUNT + 250);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_step_holds_the_next_samples_whatever_the_groups),
                                       cmocka_unit_test(unequal_pools_are_used_once_and_found_again),
                                       cmocka_unit_test(shuffling_favours_no_place)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
