// Counter-based random numbers: a value depends on its key alone, never on rank, thread or history.
#ifndef CS_CORE_BASE_RANDOM_H
#define CS_CORE_BASE_RANDOM_H

#include "core/base/numeric.h"

#include <math.h>
#include <stdint.h>

// Derives an independent key for `part` of what `key` stands for: key(key(seed, epoch), sample).
CS_INLINE uint64_t cs_random_key(uint64_t key, uint64_t part) {
    uint64_t bits = key;
    for (int round = 0; round < 2; round++) {
        bits += 0x9E3779B97F4A7C15ULL * (round ? part + 1 : 1);
        bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9ULL;
        bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EBULL;
        bits ^= bits >> 31;
    }
    return bits;
}

// A stream of values: start it as {.key = ...}, and set `counter` to jump.
typedef struct {
    uint64_t key, counter;
} cs_random;

CS_INLINE uint64_t cs_random_bits(cs_random *stream) {
    return cs_random_key(stream->key, stream->counter++);
}

// In [0, 1).
CS_INLINE double cs_random_uniform(cs_random *stream) {
    return (double)(cs_random_bits(stream) >> 11) / 9007199254740992.0;
}

// In 0..bound-1.
CS_INLINE int64_t cs_random_below(cs_random *stream, int64_t bound) {
    return (int64_t)(cs_random_bits(stream) % (uint64_t)bound);
}

// Mean 0, deviation 1. Takes two values from the stream.
CS_INLINE double cs_random_normal(cs_random *stream) {
    double radius = sqrt(-2 * log(1 - cs_random_uniform(stream)));
    return radius * cos(2 * M_PI * cs_random_uniform(stream));
}

#endif
