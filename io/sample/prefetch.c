#include "io/sample/prefetch.h"

#include "core/base/memory.h"
#include "core/base/numeric.h"
#include "io/sample/cache.h"
#include "io/sample/dataset_state.h"

#include <stdlib.h>
#include <string.h>

// The item at a position of the list lives in slots[position % slot_count].
typedef struct {
    cs_item item;
    float *fields;
    uint8_t *labels;
    bool ready;
} slot;

typedef struct {
    cs_prefetcher *owner;
    pthread_t thread;
    int number;
    float *scratch;
} reader;

struct cs_prefetcher {
    cs_dataset *dataset;
    cs_prefetch_settings settings;
    size_t pixels, field_bytes; // of the largest band
    int slot_count, reader_count;
    slot *slots;
    reader *readers;
    cs_cache *cache;

    pthread_mutex_t mutex; // guards what follows
    pthread_cond_t changed;
    cs_prefetch_list list;
    cs_normalization range;
    // Positions in the list: released <= taken, and released <= claimed <= released + slot_count.
    int64_t released, taken, claimed;
    int64_t widened; // in running mode, so many samples have widened `range`
    int busy;
    bool closing;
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
    bool ok = cs_dataset_read(self->dataset, item->sample, &request, &item->error);
    item->bytes = request.bytes;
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

static void produce(reader *worker, cs_item *item) {
    cs_prefetcher *self = worker->owner;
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
        hooks->physical(hooks->context, item, worker->scratch);
    }
    if (physical)
        normalize(self, item, physical);
    if (hooks->normalized)
        hooks->normalized(hooks->context, item, worker->scratch);
}

static slot *claim(cs_prefetcher *self) {
    int64_t position = self->claimed++, sample = self->list.samples[position];
    const cs_data_file *file = cs_dataset_file_of(self->dataset, sample);
    const cs_prefetch_settings *settings = &self->settings;
    slot *place = &self->slots[position % self->slot_count];
    place->ready = false;
    place->item = (cs_item){.position = position,
                            .sample = sample,
                            .height = file->height,
                            .width = file->width,
                            .first_row = settings->rows ? settings->first_row : 0,
                            .rows = settings->rows ? settings->rows : file->height,
                            .fields = self->dataset->channels.count ? place->fields : NULL,
                            .labels = settings->labels && file->label_sets ? place->labels : NULL,
                            .range = self->range};
    return place;
}

static void *read_ahead(void *argument) {
    reader *worker = argument;
    cs_prefetcher *self = worker->owner;
    char name[32];
    snprintf(name, sizeof name, "reader %d", worker->number);
    cs_region_name_thread(name);
    pthread_mutex_lock(&self->mutex);
    while (!self->closing) {
        if (self->claimed >= CS_MIN(self->list.count, self->released + self->slot_count)) {
            pthread_cond_wait(&self->changed, &self->mutex);
            continue;
        }
        slot *place = claim(self);
        self->busy++;
        pthread_mutex_unlock(&self->mutex);
        double start = cs_now();
        produce(worker, &place->item);
        place->item.seconds = cs_now() - start;
        pthread_mutex_lock(&self->mutex);
        place->ready = true;
        self->busy--;
        pthread_cond_broadcast(&self->changed);
    }
    pthread_mutex_unlock(&self->mutex);
    return NULL;
}

static int sharers(const cs_dataset *dataset) {
    return dataset->world ? dataset->world->node_size : 1;
}

// Pages count only once they are touched, so scratch space that no hook uses costs nothing.
static bool start_readers(cs_prefetcher *self, cs_error *error) {
    for (slot *place = self->slots; place < self->slots + self->slot_count; place++) {
        place->fields = cs_pages_alloc(self->field_bytes);
        place->labels = cs_alloc(self->pixels, 1);
    }
    for (int number = 0; number < self->settings.threads; number++) {
        reader *worker = &self->readers[number];
        *worker = (reader){.owner = self, .number = number, .scratch = cs_pages_alloc(self->field_bytes)};
        int failure = pthread_create(&worker->thread, NULL, read_ahead, worker);
        if (failure) {
            cs_pages_free(worker->scratch, self->field_bytes);
            return cs_fail(error, "cannot start reader thread %d: %s; lower --read-threads", number,
                           strerror(failure));
        }
        self->reader_count++;
    }
    return true;
}

cs_prefetcher *cs_prefetcher_create(cs_dataset *dataset, const cs_prefetch_settings *settings,
                                    cs_error *error) {
    cs_prefetcher plan = {.dataset = dataset, .settings = *settings};
    plan.settings.threads = CS_MAX(settings->threads, 1);
    // Beside those held: one for each thread, and enough for the next batch to be whole when it is wanted.
    int held = CS_MAX(settings->held, 1);
    plan.slot_count = held + CS_MAX(held, plan.settings.threads + 1);
    for (const cs_data_file *file = dataset->files; file < dataset->files + dataset->file_count; file++)
        plan.pixels =
            CS_MAX(plan.pixels, (size_t)(settings->rows ? settings->rows : file->height) * file->width);
    plan.field_bytes = CS_MAX(dataset->channels.count, 1) * plan.pixels * sizeof(float);
    if (!cs_memory_fits((double)plan.slot_count * (double)(plan.field_bytes + plan.pixels), sharers(dataset),
                        "reading samples ahead",
                        "lower --batch or --read-threads, or raise --spatial-partitions", error))
        return NULL;

    cs_prefetcher *self = cs_alloc(1, sizeof *self);
    *self = plan;
    self->slots = cs_alloc((size_t)self->slot_count, sizeof *self->slots);
    self->readers = cs_alloc((size_t)self->settings.threads, sizeof *self->readers);
    pthread_mutex_init(&self->mutex, NULL);
    pthread_cond_init(&self->changed, NULL);
    if (start_readers(self, error))
        return self;
    cs_prefetcher_destroy(self);
    return NULL;
}

void cs_prefetcher_destroy(cs_prefetcher *self) {
    if (!self)
        return;
    cs_prefetcher_stop(self);
    pthread_mutex_lock(&self->mutex);
    self->closing = true;
    pthread_cond_broadcast(&self->changed);
    pthread_mutex_unlock(&self->mutex);
    for (reader *worker = self->readers; worker < self->readers + self->reader_count; worker++) {
        pthread_join(worker->thread, NULL);
        cs_pages_free(worker->scratch, self->field_bytes);
    }
    for (slot *place = self->slots; place < self->slots + self->slot_count; place++) {
        cs_pages_free(place->fields, self->field_bytes);
        free(place->labels);
    }
    pthread_mutex_destroy(&self->mutex);
    pthread_cond_destroy(&self->changed);
    cs_cache_destroy(self->cache);
    free(self->slots);
    free(self->readers);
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
    pthread_mutex_lock(&self->mutex);
    self->range = list->range ? *list->range : cs_normalization_empty(0);
    self->list = *list;
    self->list.samples = samples;
    self->list.range = list->range ? &self->range : NULL;
    pthread_cond_broadcast(&self->changed);
    pthread_mutex_unlock(&self->mutex);
}

void cs_prefetcher_stop(cs_prefetcher *self) {
    pthread_mutex_lock(&self->mutex);
    self->list.count = 0;
    while (self->busy > 0)
        pthread_cond_wait(&self->changed, &self->mutex);
    free((void *)self->list.samples);
    self->list = (cs_prefetch_list){0};
    self->released = self->taken = self->claimed = self->widened = 0;
    pthread_mutex_unlock(&self->mutex);
}

cs_item *cs_prefetcher_next(cs_prefetcher *self) {
    if (self->taken >= self->list.count)
        return NULL;
    if (self->taken - self->released >= self->slot_count)
        cs_abort(&(cs_error){CS_EXIT_FAILED,
                             "more samples are held than the prefetcher was made for; this is a bug"});
    slot *place = &self->slots[self->taken % self->slot_count];
    pthread_mutex_lock(&self->mutex);
    while (self->claimed <= self->taken || !place->ready)
        pthread_cond_wait(&self->changed, &self->mutex);
    self->taken++;
    pthread_mutex_unlock(&self->mutex);
    return &place->item;
}

void cs_prefetcher_release(cs_prefetcher *self) {
    pthread_mutex_lock(&self->mutex);
    self->released = self->taken;
    pthread_cond_broadcast(&self->changed);
    pthread_mutex_unlock(&self->mutex);
}
