// Groups take the samples in turn, so that one long file keeps all of them busy. The group that takes a
// file's first step writes the file, and the others send it their steps.
#include "src/predict/predict.h"

#include "core/base/numeric.h"
#include "core/base/progress.h"
#include "io/output/backdrop.h"
#include "io/output/shading.h"
#include "io/sample/matching.h"
#include "src/inference/pipeline.h"
#include "src/predict/writer.h"

#include <stdlib.h>

typedef struct {
    const cs_predict_settings *settings;
    cs_groups groups;
    cs_predictor predictor;
    cs_outputs outputs;
    cs_coast coast;
    cs_subset pending;
    int64_t pending_files;

    cs_pipeline *pipeline;
    cs_mask_writer *writer;
    bool lacks_step; // of a file that this rank writes, since the rank that was to make it has failed
} prediction_job;

static void list_pending(prediction_job *job) {
    const cs_dataset *dataset = job->predictor.dataset;
    const cs_world *world = job->groups.world;
    uint8_t *finished = cs_alloc(dataset->file_count, 1);
    for (int64_t file = world->rank; file < dataset->file_count; file += world->size)
        finished[file] = cs_outputs_finished(&job->outputs, &dataset->files[file]);
    cs_allreduce(finished, dataset->file_count, MPI_UINT8_T, MPI_MAX, world->comm);
    job->pending.samples = cs_alloc(dataset->count, sizeof *job->pending.samples);
    for (int64_t sample = 0; sample < dataset->count; sample++) {
        if (finished[dataset->samples[sample].file])
            continue;
        job->pending.samples[job->pending.count++] = sample;
        job->pending_files += dataset->samples[sample].step == 0;
    }
    free(finished);
}

static bool write_picture(const prediction_job *job, const cs_prediction *made, cs_error *error) {
    cs_dataset *dataset = job->predictor.dataset;
    cs_backdrop backdrop;
    bool ok = cs_backdrop_read(&backdrop, dataset, made->sample, error);
    if (ok) {
        cs_picture image = cs_overlay_picture(&made->grid, backdrop.values, made->mask, &job->coast);
        char *path = cs_output_picture_path(&job->outputs, cs_dataset_file_of(dataset, made->sample),
                                            dataset->samples[made->sample].step);
        ok = cs_png_write(&image, path, error);
        free(path);
        cs_picture_free(&image);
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
static bool deliver(prediction_job *job, int64_t position, cs_prediction *own, bool ok, cs_error *error) {
    const cs_groups *groups = &job->groups;
    MPI_Comm comm = groups->world->comm;
    const int64_t sample = job->pending.samples[position];
    const int maker = (int)(position % groups->count);
    const int writer = (int)((position - job->predictor.dataset->samples[sample].step) % groups->count);
    size_t bytes = 0;
    void *packed = NULL;
    if (groups->own == maker && ok) {
        bytes = own->product_bytes;
        packed = own->product;
        own->product = NULL;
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
        return cs_mask_writer_put(job->writer, sample, own ? &own->grid : NULL, packed, bytes, error);
    free(packed);
    return ok;
}

static bool run_round(prediction_job *job, int64_t first, bool ok, cs_error *error) {
    const cs_groups *groups = &job->groups;
    cs_prediction *own = cs_pipeline_next(job->pipeline);
    if (ok && own && !own->ok) {
        ok = false;
        *error = own->error;
    }
    for (int64_t position = first;
         groups->leads && position < CS_MIN(first + groups->count, job->pending.count); position++)
        ok = deliver(job, position, own, ok, error);
    return ok;
}

static bool predict_pending(prediction_job *job, cs_error *error) {
    const cs_world *world = job->groups.world;
    int64_t count, *own = cs_groups_share(&job->groups, job->pending.samples, job->pending.count, &count);
    job->pipeline = cs_pipeline_create(
        &job->predictor, &(cs_pipeline_settings){job->settings->probabilities, finish_step, job});
    cs_pipeline_start(job->pipeline, own, count);
    free(own);
    job->writer = cs_mask_writer_create(&job->outputs, error);

    bool ok = job->writer != NULL;
    cs_late_agreement agreement = {0};
    cs_progress progress = cs_progress_start(world->rank == 0, "Predicting", 0, job->pending.count);
    for (int64_t first = 0; first < job->pending.count && cs_world_agree_late(world, &agreement, ok);
         first += job->groups.count) {
        ok = run_round(job, first, ok, error);
        cs_progress_update(&progress, CS_MIN(first + job->groups.count, job->pending.count), NULL);
    }
    cs_progress_clear(&progress);
    ok = cs_mask_writer_close(job->writer, ok ? error : &(cs_error){0}) && ok;
    return cs_world_agree_at_last(world, &agreement, ok, error);
}

static bool prepare(prediction_job *job, const cs_world *world, cs_error *error) {
    const cs_predict_settings *settings = job->settings;
    if (!settings->inference.models.count)
        return cs_fail_usage(error, "--model is missing; give the best.h5 or model.h5 of a training run");
    if (!cs_groups_form(&job->groups, world, settings->inference.spatial_partitions, error) ||
        !cs_predictor_load(&job->predictor, &settings->inference, &job->groups, error) ||
        !cs_predictor_open(&job->predictor, settings->datadir,
                           (cs_dataset_options){.skip_bad_files = settings->skip_bad_files}, error))
        return false;
    bool ok = !settings->png || cs_coast_read(&job->coast, settings->coastlines, error);
    if (ok && world->rank == 0)
        ok = cs_check_distinct_stems(job->predictor.dataset, error) &&
             cs_make_writable_folder(settings->output, error);
    if (!cs_world_agree(world, ok, error))
        return false;
    job->outputs = cs_outputs_of(settings, &job->predictor);
    list_pending(job);
    return true;
}

bool cs_predict(const cs_predict_settings *settings, const cs_world *world, cs_error *error) {
    prediction_job job = {.settings = settings};
    bool ok = prepare(&job, world, error);
    double started = cs_now();
    ok = ok && predict_pending(&job, error);
    if (ok)
        cs_pipeline_report_missing(job.pipeline);
    if (ok && world->rank == 0) {
        printf("Predicted: %lld samples in %lld files, %.1f s\n", (long long)job.pending.count,
               (long long)job.pending_files, cs_now() - started);
        if (job.pending_files < job.predictor.dataset->file_count)
            printf("Already finished: %lld files\n",
                   (long long)(job.predictor.dataset->file_count - job.pending_files));
        printf("Masks: %s\n", settings->output);
    }
    cs_pipeline_destroy(job.pipeline);
    cs_coast_free(&job.coast);
    cs_outputs_free(&job.outputs);
    free(job.pending.samples);
    cs_predictor_close(&job.predictor);
    cs_groups_leave(&job.groups);
    return ok;
}
