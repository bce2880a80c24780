// Groups take the samples in turn, so that one long file keeps all of them busy. The group that takes a
// file's first pending step writes the file, and the others send it their steps. Where the network sees
// a window, a turn is a stretch of samples, whose windows share their steps.
#include "src/predict/predict.h"

#include "core/base/numeric.h"
#include "core/base/progress.h"
#include "io/output/backdrop.h"
#include "io/output/map_picture.h"
#include "io/output/mask_pictures.h"
#include "io/sample/window.h"
#include "src/inference/pipeline.h"
#include "src/predict/dry_run.h"
#include "src/predict/survey.h"
#include "src/predict/writer.h"

#include <stdlib.h>
#include <string.h>

// A turn has so many samples for each step that its first and last windows reach beyond it.
enum { SAMPLES_A_SHARED_STEP = 8 };

// A step that this group has made, until those before it have been delivered.
typedef struct {
    cs_grid grid;
    void *packed;
    size_t bytes;
} made_step;

typedef struct {
    const cs_predict_settings *settings;
    cs_supervisor supervisor;
    cs_groups groups;
    cs_predictor predictor;
    cs_outputs outputs;
    cs_coast coast;
    cs_subset pending;
    int64_t pending_files, resumed_steps;
    int64_t predicted; // of the pending samples, those that have been delivered
    int64_t turn;      // the most samples in one
    made_step *made;   // of this group's turn

    cs_pipeline *pipeline;
    cs_mask_writer *writer;
    bool lacks_step; // of a file that this rank writes, since the rank that was to make it has failed
} prediction_job;

static void list_pending(prediction_job *job) {
    const cs_dataset *dataset = job->predictor.dataset;
    int64_t *firsts = cs_alloc(dataset->file_count, sizeof *firsts);
    for (int64_t file = 0; file < dataset->file_count; file++)
        firsts[file] = dataset->files[file].first_sample;
    cs_order_for_windows(job->predictor.widest, firsts, dataset->file_count);
    job->pending.samples = cs_alloc(dataset->count, sizeof *job->pending.samples);
    for (int64_t i = 0; i < dataset->file_count; i++) {
        const int file = dataset->samples[firsts[i]].file, steps = dataset->files[file].steps;
        const int64_t done = job->outputs.progress[file].done_steps;
        for (int64_t step = done; step < steps; step++)
            job->pending.samples[job->pending.count++] = firsts[i] + step;
        job->pending_files += done < steps;
        job->resumed_steps += done < steps ? done : 0;
    }
    free(firsts);
}

// In a lap every group has one turn. The turns of the last are shorter, so that it too keeps all busy.
typedef struct {
    int64_t first, end, turn;
} lap;

static lap lap_at(const prediction_job *job, int64_t position) {
    const int64_t length = job->turn * job->groups.count, first = position / length * length;
    const int64_t end = CS_MIN(first + length, job->pending.count);
    return (lap){first, end, CS_CEIL_DIV(end - first, job->groups.count)};
}

static int maker_of(const prediction_job *job, int64_t position) {
    const lap around = lap_at(job, position);
    return (int)((position - around.first) / around.turn);
}

static char *describe_models(const cs_text_list *models) {
    if (models->count > 1)
        return cs_format("Predicted by %d models", models->count);
    char *path = cs_copy_text(models->values[0]);
    for (size_t end = strlen(path); end > 1 && path[end - 1] == '/';)
        path[--end] = '\0';
    char *text = cs_format("Predicted by %s", cs_path_name(path));
    free(path);
    return text;
}

static bool write_picture(const prediction_job *job, const cs_prediction *made, cs_error *error) {
    cs_dataset *dataset = job->predictor.dataset;
    cs_backdrop backdrop;
    bool ok = cs_backdrop_read(&backdrop, dataset, made->sample, error);
    if (ok) {
        const cs_sample entry = dataset->samples[made->sample];
        char *name = cs_dataset_sample_name(dataset, made->sample),
             *maker = describe_models(&job->settings->inference.models),
             *path = cs_mask_picture_path(job->settings->output, &dataset->files[entry.file], entry.step);
        const cs_map_picture picture = {.grid = &made->grid,
                                        .time = entry.time,
                                        .sample = name,
                                        .field = backdrop.values,
                                        .field_label = backdrop.label,
                                        .mask = made->mask,
                                        .sought = (1U << job->predictor.classes) - 1,
                                        .maker = maker,
                                        .coast = &job->coast};
        ok = cs_map_picture_write(&picture, path, error);
        free(path);
        free(maker);
        free(name);
    }
    cs_backdrop_free(&backdrop);
    return ok;
}

static bool finish_step(void *context, cs_prediction *made, cs_error *error) {
    const prediction_job *job = context;
    made->product =
        cs_pack_step(&job->outputs, &made->grid, made->mask, made->probabilities, &made->product_bytes);
    return !job->settings->png || write_picture(job, made, error);
}

// Brings one entry of the list from the group that made it to the one that writes it. After a failure a rank
// sends empty steps, still takes what others send, and writes nothing.
static bool deliver(prediction_job *job, int64_t position, made_step *own, bool ok, cs_error *error) {
    const cs_groups *groups = &job->groups;
    MPI_Comm comm = groups->world->comm;
    const int64_t sample = job->pending.samples[position];
    const int maker = maker_of(job, position);
    const cs_sample entry = job->predictor.dataset->samples[sample];
    const int writer = maker_of(job, position - entry.step + job->outputs.progress[entry.file].done_steps);
    size_t bytes = 0;
    void *packed = NULL;
    if (groups->own == maker && ok) {
        bytes = own->bytes;
        packed = own->packed;
        own->packed = NULL;
    }
    if (maker != writer && groups->own == maker) {
        cs_send(&bytes, sizeof bytes, cs_groups_leader(groups, writer), comm);
        cs_send(packed, bytes, cs_groups_leader(groups, writer), comm);
    } else if (maker != writer && groups->own == writer) {
        cs_receive(&bytes, sizeof bytes, cs_groups_leader(groups, maker), comm);
        packed = cs_resize(NULL, bytes, 1);
        cs_receive(packed, bytes, cs_groups_leader(groups, maker), comm);
    }
    job->lacks_step |= groups->own == writer && bytes == 0;
    if (groups->own == writer && ok && !job->lacks_step)
        return cs_mask_writer_put(job->writer, sample, &own->grid, packed, bytes, error);
    free(packed);
    return ok;
}

static void forget_step(made_step *step) {
    cs_grid_free(&step->grid);
    free(step->packed);
    *step = (made_step){0};
}

static bool make_step(prediction_job *job, made_step *step, bool ok, cs_error *error) {
    cs_prediction *own = cs_pipeline_next(job->pipeline);
    forget_step(step);
    if (ok && !own->ok) {
        ok = false;
        *error = own->error;
    }
    if (ok) {
        *step = (made_step){own->grid, own->product, own->product_bytes};
        own->grid = (cs_grid){0};
        own->product = NULL;
    }
    return ok;
}

// Each group makes one more step of its turn. The first group's is next in the list, and so outlasts a stop;
// the others' wait for the end of the lap.
static bool run_round(prediction_job *job, bool ok, cs_error *error) {
    const lap now = lap_at(job, job->predicted);
    const int64_t round = job->predicted - now.first;
    if (now.first + job->groups.own * now.turn + round < now.end)
        ok = make_step(job, &job->made[round], ok, error);
    const int64_t end = round + 1 < now.turn ? job->predicted + 1 : now.end;
    for (; job->predicted < end; job->predicted++)
        if (job->groups.leads)
            ok = deliver(job, job->predicted, &job->made[(job->predicted - now.first) % now.turn], ok, error);
    return ok;
}

static void start_pipeline(prediction_job *job) {
    const int beyond = job->groups.count > 1 ? job->predictor.widest->window - 1 : 0;
    job->turn = CS_MAX(SAMPLES_A_SHARED_STEP * beyond, 1);
    job->made = cs_alloc(job->turn, sizeof *job->made);
    int64_t count = 0, *own = cs_alloc(job->pending.count / job->groups.count + 1, sizeof *own);
    for (int64_t position = 0; position < job->pending.count; position++)
        if (maker_of(job, position) == job->groups.own)
            own[count++] = job->pending.samples[position];
    job->pipeline = cs_pipeline_create(
        &job->predictor, &(cs_pipeline_settings){job->settings->probabilities, finish_step, job});
    cs_pipeline_start(job->pipeline, own, count);
    free(own);
}

static bool predict_pending(prediction_job *job, cs_error *error) {
    const cs_world *world = job->groups.world;
    start_pipeline(job);
    job->writer = cs_mask_writer_create(&job->outputs, job->supervisor.observer, error);

    bool ok = job->writer != NULL, stop = false;
    cs_late_agreement agreement = {0};
    cs_progress progress = cs_progress_start(world->rank == 0, "Predicting", 0, job->pending.count);
    while (job->predicted < job->pending.count && cs_world_agree_late(world, &agreement, ok && !stop)) {
        ok = run_round(job, ok, error);
        stop = cs_supervisor_wants_stop(&job->supervisor);
        cs_progress_update(&progress, job->predicted, NULL);
    }
    cs_progress_clear(&progress);
    // Whether this is a stop or another rank's failure decides what is kept.
    ok = cs_world_agree_at_last(world, &agreement, ok, error);
    const bool closed = cs_mask_writer_close(job->writer, ok, ok ? error : &(cs_error){0});
    return ok && cs_world_agree(world, closed, error);
}

static bool prepare(prediction_job *job, const cs_world *world, cs_error *error) {
    const cs_predict_settings *settings = job->settings;
    if (!settings->inference.models.count)
        return cs_fail_usage(error, "--model is missing; give the best.h5 or model.h5 of a training run");
    const cs_selection selection =
        cs_selection_of(&settings->archive, &settings->datadir, &settings->inference.channels);
    if (!cs_groups_form(&job->groups, world, settings->inference.spatial_partitions, error) ||
        !cs_predictor_load(&job->predictor, &settings->inference, &job->groups, error) ||
        !cs_predictor_open(&job->predictor, &selection,
                           (cs_dataset_options){.skip_bad_files = settings->skip_bad_files,
                                                .observer = job->supervisor.observer},
                           error))
        return false;
    if (!cs_world_agree(world, !settings->png || cs_coast_read(&job->coast, settings->coastlines, error),
                        error))
        return false;
    job->outputs = cs_outputs_of(settings, &job->predictor);
    if (settings->dry_run)
        return true;
    if (!cs_survey_outputs(&job->outputs, &job->supervisor, error))
        return false;
    list_pending(job);
    return true;
}

static void print_summary(const prediction_job *job, double seconds) {
    const int64_t finished_files = job->predictor.dataset->file_count - job->pending_files;
    printf("Predicted: %lld samples in %lld files, %.1f s\n", (long long)job->pending.count,
           (long long)job->pending_files, seconds);
    if (finished_files)
        printf("Already finished: %lld files\n", (long long)finished_files);
    if (job->resumed_steps)
        printf("Resumed: %lld samples of unfinished files were kept\n", (long long)job->resumed_steps);
    printf("Masks: %s\n", job->settings->output);
}

static bool run(prediction_job *job, cs_error *error) {
    const double started = cs_now();
    if (!predict_pending(job, error))
        return false;
    cs_pipeline_report_missing(job->pipeline);
    const int64_t total = job->predictor.dataset->count;
    if (job->predicted < job->pending.count &&
        !cs_supervisor_report_stop(&job->supervisor, total - job->pending.count + job->predicted, total,
                                   error))
        return false;
    if (job->groups.world->rank == 0)
        print_summary(job, cs_now() - started);
    return true;
}

bool cs_predict(const cs_predict_settings *settings, const cs_job *launch, cs_error *error) {
    prediction_job job = {.settings = settings, .supervisor = cs_supervisor_start(launch, &settings->limits)};
    const bool ok =
        prepare(&job, launch->world, error) &&
        (settings->dry_run ? cs_predict_dry_run(&job.outputs, launch->started, error) : run(&job, error));
    cs_pipeline_destroy(job.pipeline);
    for (int64_t i = 0; i < job.turn; i++)
        forget_step(&job.made[i]);
    free(job.made);
    cs_coast_free(&job.coast);
    cs_outputs_free(&job.outputs);
    free(job.pending.samples);
    cs_predictor_close(&job.predictor);
    cs_groups_leave(&job.groups);
    cs_supervisor_end(&job.supervisor);
    return ok;
}
