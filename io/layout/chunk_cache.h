// Parts of chunks that span several time steps, kept so that a chunk is not inflated again for each step.
// The least recently used give way. Any thread may call it.
#ifndef CS_IO_LAYOUT_CHUNK_CACHE_H
#define CS_IO_LAYOUT_CHUNK_CACHE_H

#include "io/format/array.h"

// Of 64-bit numbers alone, so that it has no padding.
typedef struct {
    uint64_t array;  // its address
    uint64_t planes; // tells apart the selections from one chunk
    int64_t start[CS_HDF5_MAX_RANK], count[CS_HDF5_MAX_RANK];
} cs_chunk_key;

typedef struct {
    cs_chunk_key key;
    char *values;
    bool filled;
} cs_kept_chunk;

// About what keeping one costs beside its values.
enum { CS_KEPT_CHUNK_OVERHEAD = 256 };

typedef struct cs_chunk_cache cs_chunk_cache;

// It never holds more than `limit` bytes, beside the parts that are in use.
cs_chunk_cache *cs_chunk_cache_create(size_t limit);
// Takes NULL.
void cs_chunk_cache_destroy(cs_chunk_cache *cache);
// The limit for a rank that shares its node's memory with so many.
size_t cs_chunk_cache_share(int sharers);

// Makes room for reading a file in order, which takes `whole` bytes if all the steps of its chunks are kept.
// Returns the share of those steps that can be.
double cs_chunk_cache_prepare(cs_chunk_cache *cache, double whole);

// The caller has to fill a part that comes back unfilled, and to release every one. Without `wait`, it is
// NULL if another thread is filling it.
cs_kept_chunk *cs_chunk_cache_acquire(cs_chunk_cache *cache, const cs_chunk_key *key, size_t bytes,
                                      bool wait);
// `filled` is false if the filling failed.
void cs_chunk_cache_release(cs_chunk_cache *cache, cs_kept_chunk *part, bool filled);
// Call it before the array is closed.
void cs_chunk_cache_forget(cs_chunk_cache *cache, const cs_array *array);

// Adds to the bytes that were inflated for it, and to those that were taken from it.
void cs_chunk_cache_count(cs_chunk_cache *cache, double inflated, double taken);
// Whether most of the inflating so far was in vain, and enough of it to matter. True at most once.
bool cs_chunk_cache_starts_to_thrash(cs_chunk_cache *cache);

#endif
