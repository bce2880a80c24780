// Scoring the validation set, with pictures of its first samples.
#include "core/base/memory.h"
#include "core/base/threads.h"
#include "core/base/work_queue.h"
#include "io/output/validation_pictures.h"
#include "src/scores/score.h"
#include "src/train/run.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

// One sample's pictures, which a worker draws while the back end goes on.
typedef struct {
    int number;
    uint8_t *planes; // the whole sample's labels, then its predictions
    bool ok;
    cs_error error;
} drawing;

typedef struct {
    cs_run *run;
    cs_work_queue *workers; // NULL on a rank that writes none
    int capacity, begun;
    bool ok;
    cs_error error;
} gallery;

// Collective over the group.
static uint8_t *join_bands(const cs_placement *placement, cs_runner *runner, const cs_input *input,
                           int sample) {
    const cs_tensor *tensor = &runner->graph.tensors[runner->graph.logits];
    size_t whole = (size_t)tensor->height * tensor->width, first = (size_t)runner->first_row * tensor->width;
    uint8_t *planes = cs_alloc(2, whole);
    memcpy(planes + first, input->labels, (size_t)runner->rows * tensor->width);
    cs_runner_read_classes(runner, sample, planes + whole + first);
    cs_allreduce(planes, 2 * whole, MPI_UINT8_T, MPI_BOR, placement->band.comm);
    return planes;
}

static char *picture_path(const cs_run *run, cs_picture_kind kind, int number) {
    return cs_format("%s/test_%s_epoch%" PRId64 "_estep%d_rank%d.png", run->settings->output,
                     cs_picture_names[kind], run->position.epochs + 1, number, run->world->rank);
}

static void draw(void *context, void *task, int worker) {
    (void)worker;
    const cs_run *run = context;
    drawing *own = task;
    int height = run->data.validation_height, width = run->data.validation_width;
    own->ok = true;
    for (cs_picture_kind kind = 0; own->ok && kind < CS_PICTURE_KINDS; kind++) {
        char *path = picture_path(run, kind, own->number);
        cs_picture image =
            cs_validation_picture(kind, own->planes, own->planes + (size_t)height * width, height, width);
        own->ok = cs_png_write(&image, path, &own->error);
        cs_picture_free(&image);
        free(path);
    }
}

static void await_drawing(gallery *self) {
    drawing *done = cs_work_queue_take(self->workers);
    if (done->ok) {
        char tag[48], *path = picture_path(self->run, CS_PICTURE_COMBINED, done->number);
        snprintf(tag, sizeof tag, "validation/sample%d", done->number);
        cs_journal_image(&self->run->journal, tag, self->run->position.step, path);
        free(path);
    } else if (self->ok) {
        self->ok = false;
        self->error = done->error;
    }
    free(done->planes);
    free(done);
}

static bool draws(const cs_run *run) {
    return run->settings->images > 0 &&
           (run->settings->per_rank_output || (run->placement->pool == 0 && run->placement->group == 0));
}

static void open_gallery(gallery *self, cs_run *run) {
    const int threads = cs_worker_threads(run->world->cores, run->trainer.backend->clock);
    *self = (gallery){.run = run, .capacity = 4 * threads, .ok = true};
    if (!draws(run) || run->placement->band.rank != 0)
        return;
    self->workers = cs_work_queue_create(&(cs_work_settings){"painter", threads, self->capacity, draw, run},
                                         &self->error);
    self->ok = self->workers != NULL;
}

// Collective, with the same outcome on all ranks.
static bool close_gallery(gallery *self, bool ok, cs_error *error) {
    while (self->workers && cs_work_queue_count(self->workers) > 0)
        await_drawing(self);
    cs_work_queue_destroy(self->workers);
    if (ok && !self->ok)
        *error = self->error;
    return cs_world_agree(self->run->world, ok && self->ok, error);
}

static void draw_pass(gallery *self, cs_runner *runner, int count) {
    cs_run *run = self->run;
    for (int sample = 0; draws(run) && sample < count && self->begun < run->settings->images;
         sample++, self->begun++) {
        uint8_t *planes = join_bands(run->placement, runner, &run->data.validation.inputs[sample], sample);
        if (!self->workers) {
            free(planes);
            continue;
        }
        if (cs_work_queue_count(self->workers) == self->capacity)
            await_drawing(self);
        drawing *next = cs_alloc(1, sizeof *next);
        next->number = self->begun;
        next->planes = planes;
        cs_work_queue_put(self->workers, next);
    }
}

// Only doubles, so that it reduces as an array. Every band of a sample adds the same to both.
typedef struct {
    double ious, samples;
} sample_sums;

// A back end keeps only the pooled confusion, so each sample's classes are fetched. Collective over the
// group.
static void add_sample_ious(const cs_run *run, cs_runner *runner, int count, sample_sums *sums) {
    const size_t pixels = (size_t)runner->rows * runner->graph.tensors[runner->graph.logits].width;
    uint8_t *classes = cs_alloc(pixels, 1);
    for (int sample = 0; sample < count; sample++) {
        cs_score score = {0};
        cs_runner_read_classes(runner, sample, classes);
        cs_score_count(&score, run->data.validation.inputs[sample].labels, classes, pixels);
        cs_score_reduce(&score, run->placement->band.comm);
        sums->ious += cs_score_sample_iou(&score, runner->graph.classes);
        sums->samples++;
    }
    free(classes);
}

static bool score_samples(cs_run *run, cs_runner *runner, gallery *pictures, sample_sums *sums,
                          cs_error *error) {
    cs_feed *feed = &run->data.validation;
    cs_sampler_seek(&feed->sampler, 0);
    int64_t steps = cs_sampler_steps(&feed->sampler);
    cs_feed_start(feed, steps, NULL, (cs_prefetch_list){.range = &run->model.info.data.range});
    for (int64_t step = 0; step < steps && !cs_run_interrupted(run); step++) {
        int64_t left = cs_sampler_advance(&feed->sampler);
        int count = left > 0 ? cs_feed_take(feed, (int)left, &left, error) : 0;
        if (count > 0)
            cs_runner_forward(runner, feed->inputs, count, CS_EVALUATE);
        draw_pass(pictures, runner, count);
        if (run->settings->mlperf_log || run->settings->watched_iou == CS_IOU_PER_SAMPLE)
            add_sample_ious(run, runner, count, sums);
        if (!cs_run_confer(run, count >= 0, &(int64_t){0}, error))
            return false;
    }
    return true;
}

bool cs_run_validate(cs_run *run, cs_validation *result, cs_error *error) {
    cs_region region = cs_region_begin(run->placement->observer, CS_REGION_EVAL_LOOP, 0, NULL);
    cs_runner *runner = run->evaluator.backend ? &run->evaluator : &run->trainer;
    cs_runner_write(runner, CS_SLOT_PARAMETERS, run->model.parameters);
    gallery pictures;
    open_gallery(&pictures, run);
    sample_sums sums = {0};
    bool ok = close_gallery(&pictures, score_samples(run, runner, &pictures, &sums, error), error);
    cs_allreduce(&sums, 2, MPI_DOUBLE, MPI_SUM, run->world->comm);
    result->sample_iou = sums.samples > 0 ? sums.ious / sums.samples : NAN;
    cs_prefetcher_stop(run->data.validation.prefetcher);
    cs_runner_take_score(runner, &result->own);
    if (runner == &run->trainer && runner->backend->settings.averages)
        cs_runner_write(runner, CS_SLOT_PARAMETERS, run->parameters);
    cs_region_end(&region);
    return ok;
}
