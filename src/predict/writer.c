#include "src/predict/writer.h"

#include "core/base/work_queue.h"
#include "io/file/resume_log.h"
#include "io/output/tiff_file.h"

#include <stdlib.h>
#include <string.h>

enum { WAITING_STEPS = 8 };

typedef struct {
    int64_t sample;
    cs_grid grid; // of the first step that a file gets in this run
    cs_mask_chunks packed;
    bool ok; // this step and all before it
} step;

struct cs_mask_writer {
    const cs_outputs *outputs;
    cs_observer *observer;
    cs_work_queue *queue;

    // The thread's own, until it has reported a failure.
    bool ok;
    cs_error error;
    cs_grid grid;
    cs_mask_file *masks;
    cs_tiff_file *tiff;
    cs_resume_log *log; // NULL for a file of one step
};

void *cs_pack_step(const cs_outputs *outputs, const cs_grid *grid, const uint8_t *mask,
                   const float *probabilities, size_t *bytes) {
    cs_mask_chunks chunks = {0};
    cs_mask_chunks_add(&chunks, grid, CS_MASK_CLASSES, mask, 1);
    if (probabilities)
        cs_mask_chunks_add(&chunks, grid, CS_MASK_PROBABILITIES, probabilities, outputs->predictor->classes);
    const size_t plain = outputs->settings->tiff ? (size_t)grid->height * grid->width : 0;
    *bytes = chunks.bytes + plain;
    char *packed = cs_resize(chunks.data, *bytes, 1);
    memcpy(packed + chunks.bytes, mask, plain);
    return packed;
}

static bool open_files(cs_mask_writer *self, step *first, cs_error *error) {
    const cs_data_file *file = cs_dataset_file_of(self->outputs->predictor->dataset, first->sample);
    cs_grid_free(&self->grid);
    self->grid = first->grid;
    first->grid = (cs_grid){0};
    self->masks = cs_outputs_create_mask(self->outputs, first->sample, &self->grid, error);
    if (!self->masks || !self->outputs->settings->tiff)
        return self->masks != NULL;
    char *path = cs_output_path(self->outputs, file, CS_TIFF_SUFFIX);
    self->tiff = cs_tiff_file_create(path, file->height, file->width, file->steps, error);
    free(path);
    return self->tiff != NULL;
}

static bool close_files(cs_mask_writer *self, bool ok, cs_error *error) {
    ok = cs_mask_file_close(self->masks, cs_tiff_file_close(self->tiff, ok, error), error);
    cs_resume_log_close(self->log, ok);
    self->masks = NULL;
    self->tiff = NULL;
    self->log = NULL;
    return ok;
}

static bool add_to_files(cs_mask_writer *self, int64_t sample, const cs_mask_chunks *packed,
                         cs_error *error) {
    const cs_sample entry = self->outputs->predictor->dataset->samples[sample];
    const uint8_t *end = (const uint8_t *)packed->data + packed->bytes;
    char time[CS_TIME_TEXT];
    cs_region_tick(self->observer);
    return cs_mask_file_write_chunks(self->masks, entry.step, entry.time, packed, error) &&
           (!self->tiff || cs_tiff_file_add(self->tiff, end - (size_t)self->grid.height * self->grid.width,
                                            cs_time_text(entry.time, time), error));
}

// Copies the steps before `sample` from the log of an earlier run.
static bool resume_log(cs_mask_writer *self, int64_t sample, cs_error *error) {
    const cs_dataset *dataset = self->outputs->predictor->dataset;
    const cs_sample entry = dataset->samples[sample];
    char *path = cs_output_path(self->outputs, &dataset->files[entry.file], CS_MASK_SUFFIX);
    char *recipe = cs_outputs_recipe(self->outputs, entry.file);
    self->log = cs_resume_log_open(path, recipe, entry.step, error);
    free(recipe);
    free(path);
    bool ok = self->log != NULL;
    for (int64_t earlier = sample - entry.step; ok && earlier < sample; earlier++) {
        cs_mask_chunks packed;
        packed.data = cs_resume_log_read(self->log, &packed.bytes, error);
        ok = packed.data && add_to_files(self, earlier, &packed, error);
        free(packed.data);
    }
    return ok;
}

static bool write_step(cs_mask_writer *self, step *next, cs_error *error) {
    const cs_dataset *dataset = self->outputs->predictor->dataset;
    const cs_sample entry = dataset->samples[next->sample];
    const int steps = dataset->files[entry.file].steps;
    if (!self->masks &&
        !(open_files(self, next, error) && (steps == 1 || resume_log(self, next->sample, error))))
        return false;
    return add_to_files(self, next->sample, &next->packed, error) &&
           (entry.step + 1 < steps
                ? cs_resume_log_add(self->log, next->packed.data, next->packed.bytes, error)
                : close_files(self, true, error));
}

static void run(void *context, void *task, int worker) {
    (void)worker;
    cs_mask_writer *self = context;
    step *next = task;
    next->ok = self->ok = self->ok && write_step(self, next, &self->error);
    cs_grid_free(&next->grid);
    free(next->packed.data);
}

cs_mask_writer *cs_mask_writer_create(const cs_outputs *outputs, cs_observer *observer, cs_error *error) {
    cs_mask_writer *self = cs_alloc(1, sizeof *self);
    self->outputs = outputs;
    self->observer = observer;
    self->ok = true;
    self->queue = cs_work_queue_create(&(cs_work_settings){"writer", 1, WAITING_STEPS, run, self}, error);
    if (self->queue)
        return self;
    free(self);
    return NULL;
}

// Waits until no more than `left` steps are unwritten.
static bool await_steps(cs_mask_writer *self, int left, cs_error *error) {
    bool ok = true;
    while (cs_work_queue_count(self->queue) > left) {
        step *done = cs_work_queue_take(self->queue);
        ok = done->ok;
        free(done);
    }
    if (!ok)
        *error = self->error;
    return ok;
}

bool cs_mask_writer_put(cs_mask_writer *self, int64_t sample, const cs_grid *grid, void *packed, size_t bytes,
                        cs_error *error) {
    step *next = cs_alloc(1, sizeof *next);
    *next = (step){.sample = sample, .packed = {bytes, packed}};
    const cs_sample entry = self->outputs->predictor->dataset->samples[sample];
    if (entry.step == self->outputs->progress[entry.file].done_steps)
        next->grid = cs_grid_copy(grid);
    cs_work_queue_put(self->queue, next);
    return await_steps(self, WAITING_STEPS - 1, error);
}

bool cs_mask_writer_close(cs_mask_writer *self, bool stopping, cs_error *error) {
    if (!self)
        return true;
    bool ok = await_steps(self, 0, error);
    cs_work_queue_destroy(self->queue);
    ok = ok && (!stopping || !self->log || cs_resume_log_sync(self->log, error));
    close_files(self, false, &(cs_error){0});
    cs_grid_free(&self->grid);
    free(self);
    return ok;
}
