#include "io/layout/chunk_cache.h"

#include "core/base/memory.h"

#include <math.h>
#include <pthread.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>

// So much is kept even where reading in order needs less, so that small sets can be read in any order.
static const double LEAST_CAPACITY = 256 << 20;
static const double THRASHING = 8;

typedef struct node {
    cs_kept_chunk part; // first, so that its key's address is the node's
    size_t bytes;
    int users;
    TAILQ_ENTRY(node) link;
} node;

struct cs_chunk_cache {
    pthread_mutex_t mutex; // guards all that follows
    pthread_cond_t settled;
    void *tree;
    TAILQ_HEAD(, node) by_age; // the oldest first
    double limit, capacity, bytes;
    double inflated, taken, largest_whole;
    bool thrashed;
};

cs_chunk_cache *cs_chunk_cache_create(size_t limit) {
    cs_chunk_cache *cache = cs_alloc(1, sizeof *cache);
    pthread_mutex_init(&cache->mutex, NULL);
    pthread_cond_init(&cache->settled, NULL);
    TAILQ_INIT(&cache->by_age);
    cache->limit = (double)limit;
    cache->capacity = fmin(cache->limit, LEAST_CAPACITY);
    return cache;
}

size_t cs_chunk_cache_share(int sharers) {
    return cs_memory_available(sharers) / 4;
}

static int compare_keys(const void *a, const void *b) {
    return memcmp(a, b, sizeof(cs_chunk_key));
}

static void drop(cs_chunk_cache *cache, node *old) {
    tdelete(old, &cache->tree, compare_keys);
    TAILQ_REMOVE(&cache->by_age, old, link);
    cache->bytes -= (double)old->bytes;
    free(old->part.values);
    free(old);
}

void cs_chunk_cache_forget(cs_chunk_cache *cache, const cs_array *array) {
    pthread_mutex_lock(&cache->mutex);
    for (node *old = TAILQ_FIRST(&cache->by_age), *next; old; old = next) {
        next = TAILQ_NEXT(old, link);
        if (!array || old->part.key.array == (uintptr_t)array)
            drop(cache, old);
    }
    pthread_mutex_unlock(&cache->mutex);
}

void cs_chunk_cache_destroy(cs_chunk_cache *cache) {
    if (!cache)
        return;
    cs_chunk_cache_forget(cache, NULL);
    pthread_mutex_destroy(&cache->mutex);
    pthread_cond_destroy(&cache->settled);
    free(cache);
}

// Twice the need, since some threads go on to the next chunks while others finish the last.
double cs_chunk_cache_prepare(cs_chunk_cache *cache, double whole) {
    pthread_mutex_lock(&cache->mutex);
    cache->capacity = fmin(cache->limit, fmax(cache->capacity, 2 * whole));
    cache->largest_whole = fmax(cache->largest_whole, whole);
    pthread_mutex_unlock(&cache->mutex);
    return 2 * whole > cache->limit ? cache->limit / (2 * whole) : 1;
}

static node *add(cs_chunk_cache *cache, const cs_chunk_key *key, size_t bytes) {
    node *fresh = cs_resize(NULL, 1, sizeof *fresh);
    *fresh = (node){.part.key = *key, .bytes = bytes + CS_KEPT_CHUNK_OVERHEAD};
    cache->bytes += (double)fresh->bytes;
    for (node *old = TAILQ_FIRST(&cache->by_age), *next; old && cache->bytes > cache->capacity; old = next) {
        next = TAILQ_NEXT(old, link);
        if (old->users == 0)
            drop(cache, old);
    }
    fresh->part.values = cs_alloc_buffer(bytes);
    tsearch(fresh, &cache->tree, compare_keys);
    return fresh;
}

cs_kept_chunk *cs_chunk_cache_acquire(cs_chunk_cache *cache, const cs_chunk_key *key, size_t bytes,
                                      bool wait) {
    pthread_mutex_lock(&cache->mutex);
    node **found;
    while ((found = tfind(key, &cache->tree, compare_keys)) && !(*found)->part.filled) {
        if (!wait) {
            pthread_mutex_unlock(&cache->mutex);
            return NULL;
        }
        pthread_cond_wait(&cache->settled, &cache->mutex);
    }
    node *own = found ? *found : add(cache, key, bytes);
    if (found)
        TAILQ_REMOVE(&cache->by_age, own, link);
    TAILQ_INSERT_TAIL(&cache->by_age, own, link);
    own->users++;
    pthread_mutex_unlock(&cache->mutex);
    return &own->part;
}

void cs_chunk_cache_release(cs_chunk_cache *cache, cs_kept_chunk *part, bool filled) {
    node *own = (node *)part;
    pthread_mutex_lock(&cache->mutex);
    own->users--;
    if (!part->filled) {
        part->filled = filled;
        if (!filled)
            drop(cache, own);
        pthread_cond_broadcast(&cache->settled);
    }
    pthread_mutex_unlock(&cache->mutex);
}

void cs_chunk_cache_count(cs_chunk_cache *cache, double inflated, double taken) {
    pthread_mutex_lock(&cache->mutex);
    cache->inflated += inflated;
    cache->taken += taken;
    pthread_mutex_unlock(&cache->mutex);
}

bool cs_chunk_cache_starts_to_thrash(cs_chunk_cache *cache) {
    pthread_mutex_lock(&cache->mutex);
    bool starts = !cache->thrashed && cache->inflated > THRASHING * cache->taken +
                                                            2 * fmax(cache->capacity, cache->largest_whole);
    cache->thrashed |= starts;
    pthread_mutex_unlock(&cache->mutex);
    return starts;
}
