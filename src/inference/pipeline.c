#include "src/inference/pipeline.h"

#include "core/base/threads.h"
#include "core/base/work_queue.h"
#include "io/sample/prefetch.h"
#include "src/inference/bands.h"
#include "src/inference/member_plan.h"
#include "src/inference/min_area.h"
#include "src/inference/sample_plan.h"

#include <stdlib.h>
#include <string.h>

// A sample from its submission until the caller has done with it.
typedef struct {
    cs_prediction prediction;
    cs_allocation verdict, sums; // pinned
    cs_joined_bands joined;
} slot;

struct cs_pipeline {
    const cs_predictor *predictor;
    const cs_world *band;
    cs_pipeline_settings settings;
    cs_grid grid;
    int64_t grid_file; // the file that `grid` is of, or -1
    cs_sample_plan plan;

    cs_prefetcher **readers;       // by dataset
    int first_read_row, read_rows; // as they were made; no rows stands for whole samples
    bool reading;
    cs_item **items; // by dataset: those of the sample that is to be submitted
    float **fields;  // theirs
    int64_t missing;

    int lanes, threads;
    cs_work_queue *workers;
    slot *slots; // a ring of lanes + threads

    int64_t *samples, count;                       // a failure cuts the list short
    int64_t returned, collected, submitted, taken; // positions in it, in rising order
    cs_prediction failure;                         // `ok` while there is none
};

static slot *slot_at(const cs_pipeline *self, int64_t position) {
    return &self->slots[position % (self->lanes + self->threads)];
}

static void empty_slot(slot *place) {
    cs_grid_free(&place->prediction.grid);
    free(place->prediction.product);
    place->prediction.product = NULL;
    cs_joined_bands_free(&place->joined);
}

// `failure.error` has been filled.
static void fail_at(cs_pipeline *self, int64_t position) {
    self->failure.ok = false;
    self->failure.position = position;
    self->failure.sample = self->samples[position];
    self->count = position;
}

// A rank on its own has nobody to ask.
static bool agree(const cs_pipeline *self, bool ok, cs_error *error) {
    return (self->band->size == 1 || cs_world_agree(self->band, ok, error)) && ok;
}

static void finish(void *context, void *task, int worker) {
    (void)worker;
    const cs_pipeline *self = context;
    cs_prediction *prediction = task;
    if (!self->predictor->groups->leads)
        return;
    cs_clear_small_patches(&self->predictor->settings->min_areas_km2, &prediction->grid, prediction->mask);
    prediction->ok = cs_dataset_clear_uncovered(self->predictor->dataset, prediction->sample,
                                                prediction->mask, prediction->probabilities,
                                                self->settings.probabilities ? self->predictor->classes : 0,
                                                &prediction->error) &&
                     self->settings.finish(self->settings.context, prediction, &prediction->error);
}

static bool collect(cs_pipeline *self, slot *place, cs_error *error) {
    cs_pixel_backend *pixels = self->plan.pixels;
    cs_prediction *prediction = &place->prediction;
    cs_verdict *verdict = place->verdict.data;
    bool ok = pixels->collect(pixels, (int)(self->collected % self->lanes), error) &&
              cs_verdict_check(verdict, error);
    if (!ok)
        cs_error_prefix(error, "%s", cs_dataset_file_of(self->predictor->dataset, prediction->sample)->name);
    if (!agree(self, ok, error))
        return false;
    prediction->mask = verdict->mask;
    prediction->probabilities = place->sums.data;
    if (self->band->size > 1) {
        cs_planes own = self->plan.sums;
        own.data = place->sums.data;
        place->joined = cs_join_bands(self->band, &own, self->plan.grid.height, self->settings.probabilities);
        prediction->mask = place->joined.mask;
        prediction->probabilities = place->joined.probabilities;
    }
    return true;
}

static void collect_next(cs_pipeline *self) {
    slot *place = slot_at(self, self->collected);
    cs_error error;
    if (!collect(self, place, &error)) {
        self->failure.error = error;
        fail_at(self, self->collected);
        return;
    }
    self->collected++;
    for (int i = 0; i < self->predictor->dataset_count && self->reading; i++)
        cs_prefetcher_release(self->readers[i], (int)(self->taken - self->collected));
    cs_work_queue_put(self->workers, &place->prediction);
}

// Each thread brings a few samples into memory, so a very large grid gets fewer. All bands come to one
// number.
static int count_threads(const cs_pipeline *self) {
    const cs_predictor *predictor = self->predictor;
    double values = 3.0 * predictor->classes;
    for (int i = 0; i < predictor->dataset_count; i++)
        values += predictor->datasets[i]->window * predictor->datasets[i]->channels.count;
    const double sample_bytes = values * sizeof(float) * self->grid.height * self->grid.width;
    const double fitting = (double)cs_memory_available(self->band->node_size) / 8 / sample_bytes;
    int threads = cs_worker_threads(self->band->cores, !self->plan.pixels->on_host);
    threads = (int)CS_MAX(CS_MIN(threads, fitting), 1);
    cs_allreduce(&threads, 1, MPI_INT, MPI_MIN, self->band->comm);
    return threads;
}

static bool start_workers(cs_pipeline *self, cs_error *error) {
    self->lanes = self->plan.pixels->lanes;
    self->threads = count_threads(self);
    self->slots = cs_alloc(self->lanes + self->threads, sizeof *self->slots);
    self->workers = cs_work_queue_create(
        &(cs_work_settings){"worker", self->threads, self->lanes + self->threads, finish, self}, error);
    if (self->predictor->groups->world->rank == 0)
        cs_sample_plan_describe(&self->plan);
    return agree(self, self->workers != NULL, error);
}

// The readers fill the back end's memory, so they start only once there is a plan.
static bool start_reading(cs_pipeline *self, cs_error *error) {
    const cs_sample_plan *plan = &self->plan;
    const int rows = self->band->size > 1 ? plan->read_rows : 0,
              wanted = self->predictor->settings->read_threads;
    const bool moved = rows != self->read_rows || plan->first_read_row != self->first_read_row;
    if (self->reading && !moved)
        return true;
    self->reading = false;
    self->read_rows = rows;
    self->first_read_row = plan->first_read_row;
    self->taken = self->submitted;
    const cs_prefetch_settings settings = {.threads = wanted ? wanted : self->threads,
                                           .held = self->lanes,
                                           .first_row = plan->first_read_row,
                                           .rows = rows,
                                           .memory = &plan->pixels->pinned};
    for (int i = 0; i < self->predictor->dataset_count; i++) {
        if (moved || !self->readers[i]) {
            cs_prefetcher_destroy(self->readers[i]);
            if (!(self->readers[i] = cs_prefetcher_create(self->predictor->datasets[i], &settings, error)))
                return false;
        }
        cs_prefetcher_start(self->readers[i], &(cs_prefetch_list){.samples = self->samples + self->taken,
                                                                  .count = self->count - self->taken});
    }
    return self->reading = true;
}

static void take_items(cs_pipeline *self) {
    if (!self->reading || self->taken > self->submitted)
        return;
    for (int i = 0; i < self->predictor->dataset_count; i++)
        self->items[i] = cs_prefetcher_next(self->readers[i]);
    self->taken++;
}

static bool read_grid(cs_pipeline *self, int64_t file, cs_error *error) {
    if (file == self->grid_file)
        return true;
    self->grid_file = file;
    cs_grid_free(&self->grid);
    return agree(self, cs_dataset_read_grid(self->predictor->dataset, file, &self->grid, error), error);
}

static bool plan_anew(cs_pipeline *self, cs_error *error) {
    if (cs_sample_plan_make(&self->plan, &self->grid, error))
        return self->slots || start_workers(self, error);
    cs_error_prefix(error, "%s", self->predictor->dataset->files[self->grid_file].name);
    return false;
}

static bool fill_slot(cs_pipeline *self, slot *place, cs_error *error) {
    if (!start_reading(self, error))
        return false;
    take_items(self);
    for (int i = 0; i < self->predictor->dataset_count; i++) {
        if (!self->items[i]->ok) {
            *error = self->items[i]->error;
            return false;
        }
        self->fields[i] = self->items[i]->fields;
        self->missing += self->items[i]->missing;
    }
    empty_slot(place);
    place->prediction.position = self->submitted;
    place->prediction.sample = self->samples[self->submitted];
    place->prediction.ok = true;
    place->prediction.grid = cs_grid_copy(&self->grid);
    const cs_sample_plan *plan = &self->plan;
    return cs_memory_reserve(&place->verdict, &plan->pixels->pinned, cs_sample_plan_verdict_bytes(plan),
                             error) &&
           (!plan->probabilities ||
            cs_memory_reserve(&place->sums, &plan->pixels->pinned, cs_sample_plan_sum_bytes(plan), error));
}

static bool submit(cs_pipeline *self, cs_error *error) {
    slot *place = slot_at(self, self->submitted);
    if (!agree(self, fill_slot(self, place, error), error))
        return false;
    bool ok = cs_sample_plan_submit(&self->plan, (int)(self->submitted % self->lanes), self->fields,
                                    place->verdict.data, place->sums.data, error);
    // The other bands may be waiting for this one's halos.
    if (!ok && self->band->size > 1)
        cs_abort(error);
    return ok;
}

static void submit_next(cs_pipeline *self) {
    cs_error error;
    take_items(self); // first, so that a reader and not this thread opens the file
    bool ok = read_grid(self, self->predictor->dataset->samples[self->samples[self->submitted]].file, &error);
    if (ok && !cs_sample_plan_is_for(&self->plan, &self->grid)) {
        while (self->failure.ok && self->collected < self->submitted)
            collect_next(self);
        if (!self->failure.ok)
            return;
        ok = plan_anew(self, &error);
    }
    if (ok && submit(self, &error)) {
        self->submitted++;
        return;
    }
    self->failure.error = error;
    fail_at(self, self->submitted);
}

// What is done next never depends on timing, so the bands of a group stay in step.
cs_prediction *cs_pipeline_next(cs_pipeline *self) {
    if (self->returned > 0)
        empty_slot(slot_at(self, self->returned - 1));
    while (self->collected < self->count && self->collected <= self->returned + self->threads) {
        if (self->submitted < CS_MIN(self->count, self->collected + self->lanes))
            submit_next(self);
        else
            collect_next(self);
    }
    if (self->returned == self->count)
        return self->failure.ok ? NULL : &self->failure;
    self->returned++;
    return cs_work_queue_take(self->workers);
}

void cs_pipeline_start(cs_pipeline *self, const int64_t *samples, int64_t count) {
    free(self->samples);
    self->samples = cs_alloc(count, sizeof *samples);
    memcpy(self->samples, samples, count * sizeof *samples);
    self->count = count;
    self->returned = self->collected = self->submitted = self->taken = 0;
    self->reading = false;
}

cs_pipeline *cs_pipeline_create(const cs_predictor *predictor, const cs_pipeline_settings *settings) {
    cs_pipeline *self = cs_alloc(1, sizeof *self);
    *self = (cs_pipeline){.predictor = predictor,
                          .band = &predictor->groups->band,
                          .settings = *settings,
                          .grid_file = -1,
                          .plan = {.predictor = predictor, .probabilities = settings->probabilities},
                          .readers = cs_alloc(predictor->dataset_count, sizeof(cs_prefetcher *)),
                          .items = cs_alloc(predictor->dataset_count, sizeof(cs_item *)),
                          .fields = cs_alloc(predictor->dataset_count, sizeof(float *)),
                          .lanes = 1,
                          .failure.ok = true};
    return self;
}

void cs_pipeline_destroy(cs_pipeline *self) {
    if (!self)
        return;
    cs_work_queue_destroy(self->workers);
    for (int i = 0; i < self->predictor->dataset_count; i++)
        cs_prefetcher_destroy(self->readers[i]);
    for (int i = 0; self->slots && i < self->lanes + self->threads; i++) {
        empty_slot(&self->slots[i]);
        cs_memory_release(&self->slots[i].verdict);
        cs_memory_release(&self->slots[i].sums);
    }
    cs_sample_plan_free(&self->plan);
    cs_grid_free(&self->grid);
    free((void *)self->readers);
    free((void *)self->items);
    free((void *)self->fields);
    free(self->slots);
    free(self->samples);
    free(self);
}

void cs_pipeline_report_missing(const cs_pipeline *self) {
    const cs_world *world = self->predictor->groups->world;
    const cs_dataset *dataset = self->predictor->dataset;
    int64_t missing = self->missing;
    cs_allreduce(&missing, 1, MPI_INT64_T, MPI_SUM, world->comm);
    if (missing && world->rank == 0)
        cs_warn("%s has missing values, which the network saw %s; climseg-data check lists them",
                dataset->file_count == 1 ? dataset->files[0].name : dataset->folder,
                dataset->options.missing == CS_MISSING_MIN ? "as each channel's minimum"
                                                           : "filled from the values around them");
}

void cs_pipeline_print_plan(const cs_pipeline *self, FILE *out) {
    const cs_backend *backend = self->plan.members->runner.backend;
    backend->print_plan(backend, out);
}
