// One set of samples on its way to this rank's back end.
#ifndef CS_TRAIN_FEED_H
#define CS_TRAIN_FEED_H

#include "core/net/backend.h"
#include "io/sample/prefetch.h"
#include "src/train/journal.h"
#include "src/train/placement.h"
#include "src/train/sampler.h"
#include "src/train/settings.h"

typedef struct {
    const cs_placement *placement;
    cs_dataset *dataset; // borrowed
    cs_subset subset;
    cs_sampler sampler;
    int64_t *list; // room for the subset
    cs_prefetcher *prefetcher;
    uint8_t *damaged; // by sample of the dataset, with --skip-bad-files; else NULL

    // The last pass.
    cs_input *inputs;
    cs_normalization range; // as its last sample left it
    int64_t bytes;          // read in all passes
    uint64_t dropout_key;
} cs_feed;

// Takes over `subset`, and learns the size of every pool. Collective. cs_feed_free takes a zeroed feed.
void cs_feed_init(cs_feed *feed, const cs_placement *placement, cs_dataset *dataset, cs_subset subset);
void cs_feed_free(cs_feed *feed);

// Prepares to read a band, `batch` samples a step, into the memory of `backend`, which must outlive the feed;
// with NULL they come one at a time. On this rank alone.
bool cs_feed_connect(cs_feed *feed, const cs_train_settings *settings, int first_row, int rows, int64_t batch,
                     const cs_backend *backend, cs_error *error);

// Starts reading this group's samples of the next `steps` steps. `how` needs no list of samples. With
// `epoch_key` NULL they come in the order that is cheapest to read; otherwise it decides their order and
// their dropout.
void cs_feed_start(cs_feed *feed, int64_t steps, const uint64_t *epoch_key, cs_prefetch_list how);

// Releases the last pass, and fills `inputs` with up to `most` of the `*left` samples of this step. Returns
// how many, or -1 for an unreadable sample that may not be skipped. Collective over the group, with one
// outcome for all its ranks.
int cs_feed_take(cs_feed *feed, int most, int64_t *left, cs_error *error);

// Lists the samples that any rank has skipped. Collective.
void cs_feed_say_skipped(cs_feed *feed, cs_journal *journal);

#endif
