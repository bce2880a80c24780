// Samples kept in memory as physical values. The first to come stay: under a shuffled order no rule of
// eviction would hit more often. Any thread may call it.
#ifndef CS_IO_SAMPLE_CACHE_H
#define CS_IO_SAMPLE_CACHE_H

#include <stddef.h>
#include <stdint.h>

typedef struct {
    int first_row, rows;
    float *fields;   // NULL without channels
    uint8_t *labels; // NULL if none were read
} cs_cached;

typedef struct cs_cache cs_cache;

cs_cache *cs_cache_create(int64_t samples, size_t budget);
// Takes NULL.
void cs_cache_destroy(cs_cache *cache);

// NULL if the sample is not kept. An entry never changes.
const cs_cached *cs_cache_find(cs_cache *cache, int64_t sample);
// Copies a band of `pixels` a channel, if there is room and the sample is new.
void cs_cache_offer(cs_cache *cache, int64_t sample, const cs_cached *band, int channels, int64_t pixels);

#endif
