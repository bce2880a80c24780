#include "src/train/sampler.h"

#include "core/base/random.h"

#include <stdbool.h>

static int64_t common_divisor(int64_t a, int64_t b) {
    while (b) {
        int64_t rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}

// Pools empty in proportion to their groups. One round takes the least that keeps that proportion.
static void take_rounds(cs_sampler *sampler, int64_t rounds) {
    int64_t unit = sampler->pools[0].groups;
    for (int i = 1; i < sampler->pool_count; i++)
        unit = common_divisor(unit, sampler->pools[i].groups);
    for (cs_pool *pool = sampler->pools; pool < sampler->pools + sampler->pool_count; pool++)
        pool->taken = CS_MIN(pool->count, rounds * (pool->groups / unit));
}

void cs_sampler_seek(cs_sampler *sampler, int64_t samples) {
    int64_t low = 0, high = cs_sampler_count(sampler);
    while (low < high) {
        int64_t middle = (low + high) / 2;
        take_rounds(sampler, middle);
        if (cs_sampler_taken(sampler) >= samples)
            high = middle;
        else
            low = middle + 1;
    }
    take_rounds(sampler, low);
}

static int64_t own_among(const cs_sampler *sampler, int64_t samples) {
    int64_t groups = sampler->pools[sampler->pool].groups;
    return samples / groups + (sampler->group < samples % groups);
}

int64_t cs_sampler_advance(cs_sampler *sampler) {
    int64_t before = sampler->pools[sampler->pool].taken;
    for (cs_pool *pool = sampler->pools; pool < sampler->pools + sampler->pool_count; pool++)
        pool->taken = CS_MIN(pool->count, pool->taken + pool->groups * sampler->batch);
    return own_among(sampler, sampler->pools[sampler->pool].taken - before);
}

int64_t cs_sampler_count(const cs_sampler *sampler) {
    int64_t sum = 0;
    for (int i = 0; i < sampler->pool_count; i++)
        sum += sampler->pools[i].count;
    return sum;
}

int64_t cs_sampler_taken(const cs_sampler *sampler) {
    int64_t sum = 0;
    for (int i = 0; i < sampler->pool_count; i++)
        sum += sampler->pools[i].taken;
    return sum;
}

static int64_t steps_of_longest_pool(const cs_sampler *sampler, bool from_start) {
    int64_t steps = 0;
    for (const cs_pool *pool = sampler->pools; pool < sampler->pools + sampler->pool_count; pool++) {
        int64_t samples = pool->count - (from_start ? 0 : pool->taken);
        steps = CS_MAX(steps, CS_CEIL_DIV(samples, pool->groups * sampler->batch));
    }
    return steps;
}

int64_t cs_sampler_steps(const cs_sampler *sampler) {
    return steps_of_longest_pool(sampler, true);
}

int64_t cs_sampler_steps_left(const cs_sampler *sampler) {
    return steps_of_longest_pool(sampler, false);
}

int64_t cs_sampler_keep_own(const cs_sampler *sampler, int64_t steps, int64_t *list) {
    const cs_pool *pool = &sampler->pools[sampler->pool];
    int64_t own = CS_MIN(own_among(sampler, pool->count - pool->taken), steps * sampler->batch);
    for (int64_t i = 0; i < own; i++)
        list[i] = list[pool->taken + i * pool->groups + sampler->group];
    return own;
}

void cs_shuffle(int64_t *list, int64_t count, uint64_t key) {
    cs_random random = {.key = key};
    for (int64_t i = count - 1; i > 0; i--) {
        int64_t other = cs_random_below(&random, i + 1), kept = list[i];
        list[i] = list[other];
        list[other] = kept;
    }
}
