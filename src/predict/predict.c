// Groups take the samples in turn, so that one long file keeps all of them busy. The group that takes a
// file's first step writes the file, and the others send it their steps.
#include "src/predict/predict.h"

#include "core/base/numeric.h"
#include "core/base/progress.h"
#include "core/base/text_stream.h"
#include "io/output/backdrop.h"
#include "io/output/mask_file.h"
#include "io/output/shading.h"
#include "io/output/tiff_file.h"
#include "io/sample/matching.h"
#include "src/inference/predictor.h"

#include <stdlib.h>

typedef struct {
    const cs_predict_settings *settings;
    cs_groups groups;
    cs_predictor predictor;
    cs_coast coast;
    char *identity, *model_paths, *method;
    cs_subset pending;
    int64_t pending_files;

    // The file that this rank is writing.
    cs_grid grid;
    cs_mask_file *masks;
    cs_tiff_file *tiff;
} prediction;

static char *output_path(const prediction *job, const cs_data_file *file, const char *suffix) {
    char *stem = cs_mask_stem(file->name), *path = cs_format("%s/%s%s", job->settings->output, stem, suffix);
    free(stem);
    return path;
}

static char *picture_path(const prediction *job, const cs_data_file *file, int step) {
    char suffix[32] = ".png";
    if (file->steps > 1)
        snprintf(suffix, sizeof suffix, ".%05d.png", step);
    return output_path(job, file, suffix);
}

// The settings that change a mask.
static char *describe_method(const cs_inference *settings) {
    cs_text_stream text;
    FILE *out = cs_text_stream_open(&text);
    fprintf(out, "--%sregrid --%smirror --rolls %d --dtype %s", settings->regrid ? "" : "no-",
            settings->mirror ? "" : "no-", settings->rolls, cs_dtype_names[settings->dtype]);
    if (settings->overlap)
        fprintf(out, " --overlap %d", settings->overlap);
    for (int i = 0; i < settings->min_areas_km2.count; i++)
        fprintf(out, "%s %.15g", i ? "" : " --min-area", settings->min_areas_km2.values[i]);
    for (int i = 0; i < settings->channels.count; i++)
        fprintf(out, "%s %s", i ? "" : " --channels", settings->channels.values[i]);
    return cs_text_stream_close(&text);
}

static char *input_stamp(const cs_data_file *file) {
    return cs_format("%lld bytes, changed at %lld", (long long)file->size, (long long)file->changed);
}

static bool exists(char *path) {
    bool found = cs_is_file(path);
    free(path);
    return found;
}

static bool is_finished(const prediction *job, const cs_data_file *file) {
    const cs_predict_settings *settings = job->settings;
    char *path = output_path(job, file, CS_MASK_SUFFIX), *stamp = input_stamp(file);
    // The mask says what was made with it, since pictures that merely exist may be an earlier model's.
    cs_attribute wanted[7] = {
        {"model_identity", job->identity}, {"method", job->method}, {"input_stamp", stamp}};
    int count = 3;
    if (settings->probabilities)
        wanted[count++] = (cs_attribute){"has_probability", "yes"};
    if (settings->png)
        wanted[count++] = (cs_attribute){"made_with_png", "yes"};
    if (settings->tiff)
        wanted[count++] = (cs_attribute){"made_with_tiff", "yes"};
    bool finished = !settings->overwrite && cs_mask_file_has(path, wanted) &&
                    (!settings->tiff || exists(output_path(job, file, ".mask.tif")));
    for (int step = 0; step < file->steps && finished && settings->png; step++)
        finished = exists(picture_path(job, file, step));
    free(path);
    free(stamp);
    return finished;
}

static void list_pending(prediction *job) {
    const cs_dataset *dataset = job->predictor.dataset;
    const cs_world *world = job->groups.world;
    uint8_t *finished = cs_alloc(dataset->file_count, 1);
    for (int64_t file = world->rank; file < dataset->file_count; file += world->size)
        finished[file] = is_finished(job, &dataset->files[file]);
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

static bool open_outputs(prediction *job, int64_t sample, cs_error *error) {
    const cs_dataset *dataset = job->predictor.dataset;
    const cs_data_file *file = cs_dataset_file_of(dataset, sample);
    const cs_model_split *split = &job->predictor.members[0].model.info.split;
    cs_grid_free(&job->grid);
    job->grid = cs_grid_copy(job->predictor.grid);
    char *path = output_path(job, file, CS_MASK_SUFFIX), *stamp = input_stamp(file);
    char *file_limit = cs_format("%lld", (long long)split->max_files);
    const cs_attribute attributes[] = {
        {"title", "Classes predicted by a neural network"},
        {"model", job->model_paths},
        {"model_identity", job->identity},
        {"model_split_mode", split->folders ? "folders" : cs_split_mode_names[split->mode]},
        {"model_split_files", file_limit},
        {"method", job->method},
        {"input", file->name},
        {"input_stamp", stamp},
        {"has_probability", job->settings->probabilities ? "yes" : "no"},
        {"made_with_png", job->settings->png ? "yes" : "no"},
        {"made_with_tiff", job->settings->tiff ? "yes" : "no"},
        {0}};
    cs_mask_layout layout = {&job->grid, dataset->samples[sample].time.calendar, job->predictor.classes,
                             job->settings->probabilities, attributes};
    job->masks = cs_mask_file_create(path, &layout, error);
    free(path);
    free(stamp);
    free(file_limit);
    if (!job->masks || !job->settings->tiff)
        return job->masks != NULL;
    path = output_path(job, file, ".mask.tif");
    job->tiff = cs_tiff_file_create(path, file->height, file->width, file->steps, error);
    free(path);
    return job->tiff != NULL;
}

static bool close_outputs(prediction *job, bool ok, cs_error *error) {
    ok = cs_mask_file_close(job->masks, cs_tiff_file_close(job->tiff, ok, error), error);
    job->masks = NULL;
    job->tiff = NULL;
    return ok;
}

static bool write_step(prediction *job, int64_t sample, const uint8_t *mask, const float *probabilities,
                       cs_error *error) {
    const cs_dataset *dataset = job->predictor.dataset;
    cs_sample entry = dataset->samples[sample];
    char time[CS_TIME_TEXT];
    if (entry.step == 0 && !open_outputs(job, sample, error))
        return false;
    cs_mask_chunks chunks = {0};
    cs_mask_chunks_add(&chunks, &job->grid, CS_MASK_CLASSES, mask, 1);
    if (job->settings->probabilities)
        cs_mask_chunks_add(&chunks, &job->grid, CS_MASK_PROBABILITIES, probabilities, job->predictor.classes);
    bool ok = cs_mask_file_write_chunks(job->masks, entry.step, entry.time, &chunks, error);
    free(chunks.data);
    return ok && (!job->tiff || cs_tiff_file_add(job->tiff, mask, cs_time_text(entry.time, time), error)) &&
           (entry.step + 1 < dataset->files[entry.file].steps || close_outputs(job, true, error));
}

static bool write_picture(prediction *job, int64_t sample, cs_error *error) {
    const cs_predictor *predictor = &job->predictor;
    cs_backdrop backdrop;
    bool ok = cs_backdrop_read(&backdrop, predictor->dataset, sample, error);
    if (ok) {
        cs_image image = cs_overlay_picture(predictor->grid, backdrop.values, predictor->mask, &job->coast);
        char *path = picture_path(job, cs_dataset_file_of(predictor->dataset, sample),
                                  predictor->dataset->samples[sample].step);
        ok = cs_png_write(&image, path, error);
        free(path);
        cs_image_free(&image);
    }
    cs_backdrop_free(&backdrop);
    return ok;
}

// Brings one entry of the list from the group that made it to the one that writes it. After a failure it
// still takes what others send, and writes nothing.
static bool deliver(prediction *job, int64_t position, bool ok, cs_error *error) {
    const cs_groups *groups = &job->groups;
    const cs_predictor *predictor = &job->predictor;
    int64_t sample = job->pending.samples[position];
    int maker = position % groups->count;
    int writer = (position - predictor->dataset->samples[sample].step) % groups->count;
    const cs_data_file *file = cs_dataset_file_of(predictor->dataset, sample);
    size_t pixels = (size_t)file->height * file->width;
    size_t floats = job->settings->probabilities ? predictor->classes * pixels : 0;
    if (groups->own == maker && maker == writer)
        return ok && write_step(job, sample, predictor->mask, predictor->probabilities, error);
    if (groups->own == maker) {
        cs_send(predictor->mask, pixels, cs_groups_leader(groups, writer), groups->world->comm);
        cs_send(predictor->probabilities, floats * sizeof(float), cs_groups_leader(groups, writer),
                groups->world->comm);
    } else if (groups->own == writer) {
        uint8_t *mask = cs_alloc(pixels, 1);
        float *probabilities = cs_alloc(floats + 1, sizeof(float));
        cs_receive(mask, pixels, cs_groups_leader(groups, maker), groups->world->comm);
        cs_receive(probabilities, floats * sizeof(float), cs_groups_leader(groups, maker),
                   groups->world->comm);
        ok = ok && write_step(job, sample, mask, probabilities, error);
        free(mask);
        free(probabilities);
    }
    return ok;
}

static bool run_round(prediction *job, int64_t first, cs_error *error) {
    const cs_groups *groups = &job->groups;
    int64_t end = CS_MIN(first + groups->count, job->pending.count), own = first + groups->own;
    bool ok = true;
    if (own < end) {
        ok = cs_predictor_run(&job->predictor, job->pending.samples[own], error);
        if (ok && groups->leads && job->settings->png)
            ok = write_picture(job, job->pending.samples[own], error);
    }
    if (!cs_world_agree(groups->world, ok, error))
        return false;
    for (int64_t position = first; position < end && groups->leads; position++)
        ok = deliver(job, position, ok, error);
    return cs_world_agree(groups->world, ok, error);
}

static bool prepare(prediction *job, const cs_world *world, cs_error *error) {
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
    job->identity = cs_predictor_identity(&job->predictor);
    job->model_paths = cs_predictor_paths(&job->predictor);
    job->method = describe_method(&settings->inference);
    list_pending(job);
    return cs_predictor_begin_list(&job->predictor, &job->pending, error);
}

bool cs_predict(const cs_predict_settings *settings, const cs_world *world, cs_error *error) {
    prediction job = {.settings = settings};
    bool ok = prepare(&job, world, error);
    double started = cs_now();
    cs_progress progress = cs_progress_start(world->rank == 0, "Predicting", 0, job.pending.count);
    for (int64_t first = 0; ok && first < job.pending.count; first += job.groups.count) {
        ok = run_round(&job, first, error);
        cs_progress_update(&progress, CS_MIN(first + job.groups.count, job.pending.count), NULL);
    }
    cs_progress_clear(&progress);
    if (ok)
        cs_predictor_end_list(&job.predictor);
    if (ok && world->rank == 0) {
        printf("Predicted: %lld samples in %lld files, %.1f s\n", (long long)job.pending.count,
               (long long)job.pending_files, cs_now() - started);
        if (job.pending_files < job.predictor.dataset->file_count)
            printf("Already finished: %lld files\n",
                   (long long)(job.predictor.dataset->file_count - job.pending_files));
        printf("Masks: %s\n", settings->output);
    }
    close_outputs(&job, false, error);
    cs_grid_free(&job.grid);
    cs_coast_free(&job.coast);
    free(job.identity);
    free(job.model_paths);
    free(job.method);
    free(job.pending.samples);
    cs_predictor_close(&job.predictor);
    cs_groups_leave(&job.groups);
    return ok;
}
