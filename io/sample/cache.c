#include "io/sample/cache.h"

#include "core/base/memory.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

struct cs_cache {
    int64_t samples;
    _Atomic int64_t room;
    _Atomic(cs_cached *) *entries;
};

cs_cache *cs_cache_create(int64_t samples, size_t budget) {
    cs_cache *cache = cs_alloc(1, sizeof *cache);
    cache->samples = samples;
    cache->room = (int64_t)budget;
    cache->entries = cs_alloc((size_t)samples, sizeof *cache->entries);
    return cache;
}

void cs_cache_destroy(cs_cache *cache) {
    if (!cache)
        return;
    for (int64_t sample = 0; sample < cache->samples; sample++)
        free(cache->entries[sample]);
    free(cache->entries);
    free(cache);
}

const cs_cached *cs_cache_find(cs_cache *cache, int64_t sample) {
    return cache->entries[sample];
}

void cs_cache_offer(cs_cache *cache, int64_t sample, const cs_cached *band, int channels, int64_t pixels) {
    size_t field_bytes = channels * pixels * sizeof(float);
    int64_t bytes = (int64_t)(sizeof *band + field_bytes) + (band->labels ? pixels : 0);
    if (cache->entries[sample])
        return;
    if (atomic_fetch_sub(&cache->room, bytes) < bytes) {
        cache->room += bytes;
        return;
    }
    cs_cached *entry = cs_resize(NULL, (size_t)bytes, 1), *none = NULL;
    char *data = (char *)(entry + 1);
    *entry = *band;
    if (band->fields)
        entry->fields = memcpy(data, band->fields, field_bytes);
    if (band->labels)
        entry->labels = memcpy(data + field_bytes, band->labels, (size_t)pixels);
    if (!atomic_compare_exchange_strong(&cache->entries[sample], &none, entry)) {
        cache->room += bytes;
        free(entry);
    }
}
