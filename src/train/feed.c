#include "src/train/feed.h"

#include "core/base/memory.h"
#include "core/base/random.h"
#include "io/sample/window.h"

#include <stdlib.h>
#include <string.h>

void cs_feed_init(cs_feed *feed, const cs_placement *placement, cs_dataset *dataset, cs_subset subset) {
    *feed = (cs_feed){.placement = placement,
                      .dataset = dataset,
                      .subset = subset,
                      .list = cs_alloc((size_t)subset.count, sizeof *feed->list),
                      .sampler = {.pools = cs_alloc((size_t)placement->pools, sizeof(cs_pool)),
                                  .pool_count = placement->pools,
                                  .pool = placement->pool,
                                  .group = placement->group,
                                  .batch = 1}};
    feed->sampler.pools[placement->pool] = (cs_pool){.count = subset.count, .groups = placement->groups};
    cs_allreduce(feed->sampler.pools, placement->pools * (sizeof(cs_pool) / sizeof(int64_t)), MPI_INT64_T,
                 MPI_MAX, placement->world->comm);
}

void cs_feed_free(cs_feed *feed) {
    cs_prefetcher_destroy(feed->prefetcher);
    free(feed->subset.samples);
    free(feed->sampler.pools);
    free(feed->list);
    free(feed->damaged);
    free(feed->inputs);
    memset(feed, 0, sizeof *feed);
}

bool cs_feed_connect(cs_feed *feed, const cs_train_settings *settings, int first_row, int rows, int64_t batch,
                     const cs_backend *backend, cs_error *error) {
    const int pass_samples = backend ? backend->pass_samples : 1;
    feed->sampler.batch = batch;
    feed->inputs = cs_alloc((size_t)pass_samples, sizeof *feed->inputs);
    if (settings->skip_bad_files)
        feed->damaged = cs_alloc((size_t)feed->dataset->count, 1);
    const cs_prefetch_settings reading = {
        .threads = cs_train_read_threads(settings, feed->placement->world, backend),
        .held = pass_samples,
        .first_row = first_row,
        .rows = rows,
        .memory = backend ? &backend->pinned : NULL,
        .labels = true,
        .cache = settings->cache};
    feed->prefetcher = cs_prefetcher_create(feed->dataset, &reading, error);
    return feed->prefetcher != NULL;
}

void cs_feed_start(cs_feed *feed, int64_t steps, const uint64_t *epoch_key, cs_prefetch_list how) {
    if (feed->subset.count > 0)
        memcpy(feed->list, feed->subset.samples, feed->subset.count * sizeof *feed->list);
    if (epoch_key) {
        cs_shuffle(feed->list, feed->subset.count, cs_random_key(*epoch_key, 0));
        feed->dropout_key = cs_random_key(*epoch_key, 1);
    } else {
        cs_deal_for_windows(feed->dataset, feed->list, feed->subset.count, feed->placement->groups);
    }
    how.samples = feed->list;
    how.count = cs_sampler_keep_own(&feed->sampler, steps, feed->list);
    feed->range = *how.range;
    cs_prefetcher_start(feed->prefetcher, &how);
}

static void note_damage(cs_feed *feed, const cs_item *item) {
    if (!feed->damaged[item->sample] && feed->placement->band.rank == 0)
        cs_warn("skipping a sample: %s", item->error.message);
    feed->damaged[item->sample] = 1;
}

int cs_feed_take(cs_feed *feed, int most, int64_t *left, cs_error *error) {
    cs_region waiting = cs_region_begin(feed->placement->observer, CS_REGION_WAIT_FOR_DATA, 0, NULL);
    cs_prefetcher_release(feed->prefetcher, 0);
    int count = 0;
    for (int taken = 0; count >= 0 && taken < most && (*left > 0); taken++, --*left) {
        cs_item *item = cs_prefetcher_next(feed->prefetcher);
        // A sample is of use only if every band of it is.
        if (cs_world_agree(&feed->placement->band, item->ok, &item->error)) {
            uint64_t key = cs_random_key(feed->dropout_key, (uint64_t)item->sample);
            feed->inputs[count++] = (cs_input){item->fields, item->labels, key};
            feed->range = item->range;
            feed->bytes += item->bytes;
        } else if (feed->damaged) {
            note_damage(feed, item);
        } else {
            *error = item->error;
            count = -1;
        }
    }
    cs_region_end(&waiting);
    return count;
}

void cs_feed_say_skipped(cs_feed *feed, cs_journal *journal) {
    if (!feed->damaged)
        return;
    const cs_dataset *dataset = feed->dataset;
    cs_allreduce(feed->damaged, (size_t)dataset->count, MPI_UINT8_T, MPI_BOR, dataset->comm);
    // Only its own ranks know a node's files, so each such pool prints its list itself.
    cs_journal printer = {.speaks = dataset->rank == 0};
    for (int64_t sample = 0; sample < dataset->count; sample++)
        if (feed->damaged[sample]) {
            char *name = cs_dataset_sample_name(dataset, sample);
            cs_journal_say(journal->speaks ? journal : &printer, "Skipped sample: %s/%s\n", dataset->folder,
                           name);
            free(name);
        }
}
