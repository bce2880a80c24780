// Reads a list of samples ahead on other threads and hands them over in order. Nothing here is collective,
// and one thread makes all the calls. The results do not depend on the number of threads.
#ifndef CS_IO_SAMPLE_PREFETCH_H
#define CS_IO_SAMPLE_PREFETCH_H

#include "core/base/memory.h"
#include "io/sample/dataset.h"

typedef struct {
    int64_t position, sample; // in the list; in the dataset
    int height, width;        // of the whole sample
    int first_row, rows;      // the band that was read
    float *fields;            // (window, channels, rows, width); NULL if the dataset has no channels
    uint8_t *labels;          // (rows, width); NULL unless asked for and in the file
    cs_normalization range;   // what `fields` was normalised with; in running mode, the state to checkpoint
    int64_t bytes;            // read from the file
    int64_t missing;          // field values; not counted again in a sample from the cache
    bool ok;                  // if not, `error` says why and the arrays hold nothing of use
    cs_error error;
} cs_item;

// Hooks run on the reader threads, several at once. `scratch` has room for the item's fields, and is the
// thread's own. The last two get a window's steps one by one, as items of its sample, of which only the
// middle one has labels.
typedef struct {
    // Before reading: may change first_row and rows (to no more rows), as a mirror or a crop needs.
    void (*choose_rows)(void *context, cs_item *item);
    // Before normalisation, on physical values with NaN for holes that were not filled: the place to change a
    // sign.
    void (*physical)(void *context, cs_item *item, float *scratch);
    // Last. It may rearrange the arrays in place, and shrink `rows` and `width` to match.
    void (*normalized)(void *context, cs_item *item, float *scratch);
    void *context;
} cs_prefetch_hooks;

typedef struct {
    int threads;                // --read-threads; 0 stands for 1
    int held;                   // the most items that the caller has taken and not released; 0 stands for 1
    int first_row, rows;        // a band of every sample; rows = 0 stands for whole samples
    const cs_allocator *memory; // for the items' arrays, borrowed; NULL for ordinary memory
    bool labels;
    bool cache; // keep samples in memory, up to half of what this rank can still get at the first start
} cs_prefetch_settings;

typedef struct {
    const int64_t *samples; // indices into the dataset; copied
    int64_t count;
    const cs_normalization *range; // copied; NULL leaves physical values
    bool running;                  // each sample first widens the range, in the list's order
    cs_prefetch_hooks hooks;       // each may be NULL; the context must last until the next start or stop
} cs_prefetch_list;

typedef struct cs_prefetcher cs_prefetcher;

// How many samples it keeps in memory.
int cs_prefetch_slots(int held, int threads);

// Borrows the dataset. Returns NULL if its buffers would not fit in memory.
cs_prefetcher *cs_prefetcher_create(cs_dataset *dataset, const cs_prefetch_settings *settings,
                                    cs_error *error);
// Takes NULL.
void cs_prefetcher_destroy(cs_prefetcher *self);

// Stops, then starts on a new list.
void cs_prefetcher_start(cs_prefetcher *self, const cs_prefetch_list *list);
// Drops the rest of the list and every item, and waits until no hook runs.
void cs_prefetcher_stop(cs_prefetcher *self);

// Waits for the next item; NULL after the last. Check its `ok`: the list goes on after a failed one.
cs_item *cs_prefetcher_next(cs_prefetcher *self);
// Gives back the items taken so far but the last `kept`, so that their memory can be filled again.
void cs_prefetcher_release(cs_prefetcher *self, int kept);

#endif
