// Which samples each group of ranks takes in each step of an epoch. It needs no communication.
//
// A pool is a list of samples and the groups that share it: one in all, or one a node with --fs local. A step
// takes the next groups x batch entries of each pool and deals them out in turn, so the samples of a step
// depend only on that product.
#ifndef CS_TRAIN_SAMPLER_H
#define CS_TRAIN_SAMPLER_H

#include <stdint.h>

typedef struct {
    int64_t count, groups;
    int64_t taken; // in this epoch
} cs_pool;

typedef struct {
    cs_pool *pools; // borrowed
    int pool_count;
    int pool, group; // this rank's
    int64_t batch;   // the most samples that a group has in a step
} cs_sampler;

// Goes to where the epoch has used `samples` in all pools together.
void cs_sampler_seek(cs_sampler *sampler, int64_t samples);

// Takes one step, and returns how many of its samples are this group's.
int64_t cs_sampler_advance(cs_sampler *sampler);

// Sums over the pools.
int64_t cs_sampler_count(const cs_sampler *sampler);
int64_t cs_sampler_taken(const cs_sampler *sampler);

// Steps in a whole epoch, and in the rest of this one.
int64_t cs_sampler_steps(const cs_sampler *sampler);
int64_t cs_sampler_steps_left(const cs_sampler *sampler);

// Moves this group's entries of the next `steps` steps to the front of `list`, which holds its whole pool,
// and returns how many they are.
int64_t cs_sampler_keep_own(const cs_sampler *sampler, int64_t steps, int64_t *list);

// Permutes by `key` alone.
void cs_shuffle(int64_t *list, int64_t count, uint64_t key);

#endif
