#include "io/sample/prefetch.h"

#include "core/base/memory.h"
#include "core/base/numeric.h"
#include "core/base/work_queue.h"
#include "io/sample/cache.h"

#include "io/sample/regridded.h"
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum { ALIGNMENT = 256 };

struct cs_prefetcher {
    cs_dataset *dataset;
    cs_prefetch_settings settings;
    size_t pixels, field_bytes; // of the largest band
    int slot_count;
    cs_item *items;      // the one at a position of the list is items[position % slot_count]
    cs_allocation slots; // their arrays
    char *scratch;       // field_bytes for each reader
    cs_work_queue *readers;
    cs_cache *cache;
    cs_prefetch_list list;
    cs_normalization first_range;
    int64_t released, taken, queued; // positions in the list, in rising order

    // For running mode.
    pthread_mutex_t mutex; // guards what follows
    pthread_cond_t changed;
    cs_normalization range;
    int64_t widened; // so many samples have widened `range`
};

static void normalize(cs_prefetcher *self, cs_item *item, const float *physical) {
    int64_t pixels = (int64_t)item->rows * item->width;
    if (self->list.range)
        cs_normalize(&item->range, physical, pixels, item->fields);
    else if (physical != item->fields)
        memcpy(item->fields, physical, self->dataset->channels.count * pixels * sizeof(float));
}

// Sets `physical` to the sample's values, or to NULL where they could be normalised as they were read.
static bool fetch(cs_prefetcher *self, cs_item *item, const float **physical) {
    int64_t pixels = (int64_t)item->rows * item->width;
    const cs_cached *kept = self->cache ? cs_cache_find(self->cache, item->sample) : NULL;
    if (kept && kept->first_row == item->first_row && kept->rows == item->rows) {
        if (item->labels)
            memcpy(item->labels, kept->labels, (size_t)pixels);
        *physical = kept->fields;
        return true;
    }
    bool fused = self->list.range && !self->list.running && !self->list.hooks.physical && !self->cache;
    cs_request request = {item->first_row, item->rows, item->fields, item->labels,
                          .normalization = fused ? &item->range : NULL};
    bool ok = cs_dataset_read_served(self->dataset, item->sample, &request, &item->error);
    item->bytes = request.bytes;
    item->missing = request.missing;
    *physical = fused ? NULL : item->fields;
    if (ok && self->list.range)
        cs_dataset_note_missing(self->dataset, item->sample, request.missing);
    if (ok && self->cache)
        cs_cache_offer(self->cache, item->sample,
                       &(cs_cached){item->first_row, item->rows, item->fields, item->labels},
                       self->dataset->channels.count, pixels);
    return ok;
}

// The whole sample counts, so that all who read bands of it agree.
static bool find_own_range(cs_prefetcher *self, cs_item *item, const float *physical, cs_normalization *own) {
    bool stated;
    if (!cs_dataset_stated_range(self->dataset, item->sample, own, &stated, &item->error))
        return false;
    if (stated)
        return true;
    *own = cs_normalization_empty(self->dataset->channels.count);
    if (item->rows < item->height)
        return cs_dataset_widen_range(self->dataset, item->sample, own, &item->error);
    cs_normalization_widen(own, physical, (int64_t)item->rows * item->width);
    return true;
}

// Samples take turns, so that the range does not depend on which thread is faster.
static void widen_in_turn(cs_prefetcher *self, cs_item *item, const float *physical) {
    cs_normalization own;
    item->ok = item->ok && find_own_range(self, item, physical, &own);
    pthread_mutex_lock(&self->mutex);
    while (self->widened < item->position)
        pthread_cond_wait(&self->changed, &self->mutex);
    if (item->ok)
        cs_normalization_merge(&self->range, &own);
    item->range = self->range;
    self->widened++;
    pthread_cond_broadcast(&self->changed);
    pthread_mutex_unlock(&self->mutex);
}

static void produce(void *context, void *task, int reader) {
    cs_prefetcher *self = context;
    cs_item *item = task;
    float *scratch = (float *)(self->scratch + reader * self->field_bytes);
    const cs_prefetch_hooks *hooks = &self->list.hooks;
    if (hooks->choose_rows)
        hooks->choose_rows(hooks->context, item);
    const float *physical = NULL;
    item->ok = fetch(self, item, &physical);
    if (self->list.running && self->list.range)
        widen_in_turn(self, item, physical);
    if (!item->ok)
        return;
    if (physical && hooks->physical) {
        if (physical != item->fields)
            physical = memcpy(item->fields, physical,
                              sizeof(float) * self->dataset->channels.count * item->rows * item->width);
        hooks->physical(hooks->context, item, scratch);
    }
    if (physical)
        normalize(self, item, physical);
    if (hooks->normalized)
        hooks->normalized(hooks->context, item, scratch);
}

// The fields, then the labels.
static size_t slot_bytes(const cs_prefetcher *self) {
    return self->field_bytes + CS_ROUND_UP(self->settings.labels * self->pixels, ALIGNMENT);
}

static void fill_free_slots(cs_prefetcher *self) {
    const cs_prefetch_settings *settings = &self->settings;
    for (; self->queued < CS_MIN(self->list.count, self->released + self->slot_count); self->queued++) {
        const int64_t sample = self->list.samples[self->queued], slot = self->queued % self->slot_count;
        const cs_data_file *file = cs_dataset_file_of(self->dataset, sample);
        char *memory = (char *)self->slots.data + slot * slot_bytes(self);
        self->items[slot] = (cs_item){
            .position = self->queued,
            .sample = sample,
            .height = cs_served_height(self->dataset, file),
            .width = cs_served_width(self->dataset, file),
            .first_row = settings->rows ? settings->first_row : 0,
            .rows = settings->rows ? settings->rows : cs_served_height(self->dataset, file),
            .fields = self->dataset->channels.count ? (float *)memory : NULL,
            .labels = settings->labels && file->label_sets ? (uint8_t *)memory + self->field_bytes : NULL,
            .range = self->first_range};
        cs_work_queue_put(self->readers, &self->items[slot]);
    }
}

static int sharers(const cs_dataset *dataset) {
    return dataset->world ? dataset->world->node_size : 1;
}

// Beside those held: one for each thread, and enough for the next batch to be whole when it is wanted.
int cs_prefetch_slots(int held, int threads) {
    return held + CS_MAX(held, threads + 1);
}

cs_prefetcher *cs_prefetcher_create(cs_dataset *dataset, const cs_prefetch_settings *settings,
                                    cs_error *error) {
    cs_prefetcher plan = {.dataset = dataset, .settings = *settings};
    const int threads = plan.settings.threads = CS_MAX(settings->threads, 1);
    plan.slot_count = cs_prefetch_slots(CS_MAX(settings->held, 1), threads);
    for (const cs_data_file *file = dataset->files; file < dataset->files + dataset->file_count; file++)
        plan.pixels =
            CS_MAX(plan.pixels, (size_t)(settings->rows ? settings->rows : cs_served_height(dataset, file)) *
                                    cs_served_width(dataset, file));
    plan.field_bytes =
        CS_ROUND_UP(CS_MAX(dataset->channels.count, 1) * plan.pixels * sizeof(float), ALIGNMENT);
    if (!cs_memory_fits((double)plan.slot_count * (double)slot_bytes(&plan), sharers(dataset),
                        "reading samples ahead",
                        "lower --read-threads or the batch size, or raise --spatial-partitions", error))
        return NULL;

    cs_prefetcher *self = cs_alloc(1, sizeof *self);
    *self = plan;
    self->items = cs_alloc((size_t)self->slot_count, sizeof *self->items);
    // Pages count only once they are touched, so scratch space that no hook uses costs nothing.
    self->scratch = cs_pages_alloc(threads * self->field_bytes);
    pthread_mutex_init(&self->mutex, NULL);
    pthread_cond_init(&self->changed, NULL);
    if (cs_memory_reserve(&self->slots, settings->memory ? settings->memory : &cs_page_allocator,
                          self->slot_count * slot_bytes(self), error))
        self->readers = cs_work_queue_create(
            &(cs_work_settings){"reader", threads, self->slot_count, produce, self}, error);
    if (self->readers)
        return self;
    cs_prefetcher_destroy(self);
    return NULL;
}

void cs_prefetcher_destroy(cs_prefetcher *self) {
    if (!self)
        return;
    cs_work_queue_destroy(self->readers);
    cs_memory_release(&self->slots);
    cs_pages_free(self->scratch, self->settings.threads * self->field_bytes);
    pthread_mutex_destroy(&self->mutex);
    pthread_cond_destroy(&self->changed);
    cs_cache_destroy(self->cache);
    free((void *)self->list.samples);
    free(self->items);
    free(self);
}

static void start_cache(cs_prefetcher *self, int64_t samples) {
    const cs_dataset *dataset = self->dataset;
    size_t budget = cs_memory_available(sharers(dataset)) / 2,
           fitting = budget / (self->field_bytes + self->pixels);
    self->cache = cs_cache_create(dataset->count, budget);
    if ((int64_t)fitting < samples && (!dataset->world || dataset->world->rank == 0))
        cs_warn(
            "--cache has room for %zu of a rank's %lld samples, and reads the others each time; ask for more "
            "memory or more nodes",
            fitting, (long long)samples);
}

void cs_prefetcher_start(cs_prefetcher *self, const cs_prefetch_list *list) {
    cs_prefetcher_stop(self);
    if (self->settings.cache && !self->cache)
        start_cache(self, list->count);
    int64_t *samples = cs_alloc((size_t)list->count + 1, sizeof *samples);
    if (list->count > 0)
        memcpy(samples, list->samples, list->count * sizeof *samples);
    self->range = self->first_range = list->range ? *list->range : cs_normalization_empty(0);
    self->list = *list;
    self->list.samples = samples;
    self->list.range = list->range ? &self->first_range : NULL;
    fill_free_slots(self);
}

void cs_prefetcher_stop(cs_prefetcher *self) {
    cs_work_queue_cancel(self->readers);
    free((void *)self->list.samples);
    self->list = (cs_prefetch_list){0};
    self->released = self->taken = self->queued = self->widened = 0;
}

cs_item *cs_prefetcher_next(cs_prefetcher *self) {
    if (self->taken >= self->list.count)
        return NULL;
    if (self->taken++ >= self->queued)
        cs_abort(
            &(cs_error){CS_EXIT_FAILED, "internal: more samples are held than the prefetcher was made for"});
    return cs_work_queue_take(self->readers);
}

void cs_prefetcher_release(cs_prefetcher *self, int kept) {
    self->released = CS_MAX(self->released, self->taken - kept);
    fill_free_slots(self);
}
