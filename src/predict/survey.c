#include "src/predict/survey.h"

#include "core/base/memory.h"
#include "core/base/random.h"
#include "io/file/overwrite.h"
#include "io/file/resume_log.h"
#include "io/output/mask_pictures.h"
#include "io/sample/mask_folder.h"
#include "io/sample/window.h"
#include "src/options/stop.h"

#include <stdlib.h>

// One input, and the mask that has its name.
typedef struct {
    const cs_outputs *outputs;
    const cs_data_file *file;
    char *path;
    cs_input_stamp stamp;
    cs_mask_origin origin;
} finding;

static bool says(const finding *found, const char *name, const char *value) {
    return cs_mask_origin_has(&found->origin, (cs_attribute[]){{name, value}, {0}});
}

static bool has_same_classes(const finding *found) {
    return says(found, "model_identity", found->outputs->identity) &&
           says(found, "method", found->outputs->method) && says(found, "input_stamp", found->stamp.text);
}

static bool exists(char *path) {
    const bool found = cs_is_file(path);
    free(path);
    return found;
}

// The mask says what was made with it, since pictures that merely exist may be an earlier model's.
static bool is_finished(const finding *found) {
    const cs_predict_settings *settings = found->outputs->settings;
    return has_same_classes(found) && (!settings->probabilities || says(found, "has_probability", "yes")) &&
           (!settings->png || cs_mask_pictures_finished(settings->output, found->file, &found->origin)) &&
           (!settings->tiff || (says(found, "made_with_tiff", "yes") &&
                                exists(cs_output_path(found->outputs, found->file, CS_TIFF_SUFFIX))));
}

// A command that is run again after more training names the same files, and replaces its masks.
static bool check_model(const finding *found, cs_error *error) {
    const cs_outputs *outputs = found->outputs;
    const char *real_path = cs_mask_origin_get(&found->origin, "model_real_path");
    if (found->origin.maker != CS_MADE_BY_PREDICT || says(found, "model_identity", outputs->identity) ||
        (real_path ? says(found, "model_real_path", outputs->real_model_paths)
                   : says(found, "model", outputs->model_paths)))
        return true;
    const char *model = real_path ? real_path : cs_mask_origin_get(&found->origin, "model");
    char *why = cs_format("was predicted by another model (%s)", model ? model : "unnamed");
    cs_refuse_to_replace(found->path, why, error);
    free(why);
    return false;
}

static bool check_replaceable(const finding *found, cs_error *error) {
    return cs_mask_origin_check(&found->origin, found->path, CS_MADE_BY_PREDICT, found->stamp.text,
                                found->outputs->input_folder, error) &&
           check_model(found, error) &&
           (!found->outputs->settings->png ||
            cs_mask_pictures_check(found->outputs->settings->output, found->file, &found->origin, error));
}

// Mixes in what another model reads for the samples of one of the first's files.
static uint64_t key_with(const cs_dataset *own, const cs_dataset *first, int64_t file, uint64_t key) {
    const cs_data_file *leading = &first->files[file];
    const uint64_t known = cs_dataset_file_key(first, file);
    for (int other = own->samples[leading->first_sample].file;
         other <= own->samples[leading->first_sample + leading->steps - 1].file; other++) {
        const uint64_t read = own == first ? known : cs_dataset_file_key(own, other);
        key = cs_key_with_windows(own, other, read == known ? key : cs_random_key(key, read));
    }
    return key;
}

// Sets `outdated` if the pictures beside the mask show other classes than it will have.
static bool survey_file(cs_outputs *outputs, int64_t file, bool *outdated, cs_error *error) {
    const cs_dataset *dataset = outputs->predictor->dataset;
    cs_file_progress *progress = &outputs->progress[file];
    // A mask is also out of date when a file that its windows reach has come, gone or changed.
    uint64_t key = cs_dataset_file_key(dataset, file);
    for (int i = 0; i < outputs->predictor->dataset_count; i++)
        key = key_with(outputs->predictor->datasets[i], dataset, file, key);
    progress->input_key = (int64_t)key;
    finding found = {outputs, &dataset->files[file],
                     cs_output_path(outputs, &dataset->files[file], CS_MASK_SUFFIX),
                     .stamp = cs_input_stamp_of(progress->input_key)};
    found.origin = cs_mask_origin_read(found.path);
    bool ok = true;
    const bool overwrite = outputs->settings->overwrite;
    if ((!overwrite || cs_requeued()) && is_finished(&found)) {
        progress->done_steps = found.file->steps;
        if (found.file->steps > 1)
            cs_resume_log_remove(found.path);
    } else {
        char *dates = cs_dataset_cut_dates(dataset, file);
        ok = overwrite || (check_replaceable(&found, error) &&
                           cs_mask_origin_check_dates(&found.origin, found.path, dates, error));
        free(dates);
        char *recipe = cs_outputs_recipe(outputs, file);
        // The last step is never logged.
        progress->done_steps =
            ok && found.file->steps > 1 ? cs_resume_log_count(found.path, recipe) % found.file->steps : 0;
        *outdated =
            found.origin.maker == CS_MADE_BY_PREDICT && !has_same_classes(&found) && !progress->done_steps;
        free(recipe);
    }
    cs_mask_origin_free(&found.origin);
    free(found.path);
    return ok;
}

static void remove_pictures(const cs_outputs *outputs, const cs_data_file *file) {
    char *path = cs_output_path(outputs, file, CS_MASK_SUFFIX),
         *tiff = cs_output_path(outputs, file, CS_TIFF_SUFFIX);
    cs_remove_output(tiff);
    cs_mask_pictures_remove(outputs->settings->output, file, path);
    free(tiff);
    free(path);
}

bool cs_survey_outputs(cs_outputs *outputs, const cs_supervisor *supervisor, cs_error *error) {
    const cs_dataset *dataset = outputs->predictor->dataset;
    const cs_world *world = supervisor->job->world;
    if (!cs_world_agree(world,
                        world->rank > 0 || cs_claim_masks(supervisor->job->claims, dataset,
                                                          outputs->settings->output, error),
                        error))
        return false;
    bool ok = true, *outdated = cs_alloc(dataset->file_count, sizeof *outdated);
    for (int64_t file = world->rank; ok && file < dataset->file_count; file += world->size) {
        ok = survey_file(outputs, file, &outdated[file], error);
        cs_region_tick(supervisor->observer);
    }
    ok = cs_world_agree(world, ok, error);
    for (int64_t file = world->rank; ok && file < dataset->file_count; file += world->size)
        if (outdated[file]) {
            remove_pictures(outputs, &dataset->files[file]);
            cs_region_tick(supervisor->observer);
        }
    free(outdated);
    cs_allreduce(outputs->progress, dataset->file_count * (sizeof(cs_file_progress) / sizeof(int64_t)),
                 MPI_INT64_T, MPI_SUM, world->comm);
    return ok;
}
