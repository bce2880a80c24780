#include "src/eval/eval_source.h"

#include "core/base/memory.h"
#include "io/output/mask_origin.h"
#include "io/sample/matching.h"
#include "src/inference/min_area.h"

#include <stdlib.h>
#include <string.h>

// What climseg-predict noted of its model's split; the defaults for masks from elsewhere. Collective.
static cs_model_split split_of_masks(const cs_dataset *masks) {
    cs_model_split split = {0};
    if (masks->world->rank == 0) {
        char *path = cs_dataset_path(masks, 0);
        cs_mask_origin origin = cs_mask_origin_read(path);
        const char *mode = cs_mask_origin_get(&origin, "model_split_mode");
        const char *files = cs_mask_origin_get(&origin, "model_split_files");
        split.folders = mode && strcmp(mode, "folders") == 0;
        if (mode && strcmp(mode, cs_split_mode_names[CS_SPLIT_CHRONOLOGICAL]) == 0)
            split.mode = CS_SPLIT_CHRONOLOGICAL;
        split.max_files = files ? strtoll(files, NULL, 10) : 0;
        free(path);
        cs_mask_origin_free(&origin);
    }
    cs_broadcast(&split, sizeof split, 0, masks->world->comm);
    return split;
}

static bool resolve_split(const cs_eval_settings *settings, const cs_options *options, cs_model_split *split,
                          cs_error *error) {
    if (settings->split == CS_SET_ALL)
        *split = (cs_model_split){0};
    if (cs_options_given(options, &settings->split_mode))
        *split = (cs_model_split){.mode = settings->split_mode, .max_files = split->max_files};
    if (cs_options_given(options, &settings->max_files))
        split->max_files = settings->max_files;
    return !split->folders ||
           cs_fail_usage(error,
                         "--split %s: the model was trained with --datadir-train, not on a split folder; "
                         "give that set's folder as --datadir without --split, or give --split-mode",
                         cs_set_names[settings->split]);
}

static bool choose_samples(cs_eval_source *source, const cs_model_split *split, cs_error *error) {
    const cs_eval_settings *settings = source->settings;
    long long count = source->dataset->count;
    source->list = cs_dataset_subset(source->dataset, split->mode, settings->split);
    if (!source->list.count)
        return cs_fail(error,
                       "%s: the %s set of its %lld samples is empty; give more samples, or --split all",
                       source->datadir, cs_set_names[settings->split], count);
    if (split->samples && split->samples != count && source->groups.world->rank == 0)
        cs_warn(
            "the model's data had %lld samples and %s has %lld, so --split %s is not the set that training "
            "used; give the same folder",
            (long long)split->samples, source->datadir, count, cs_set_names[settings->split]);
    return true;
}

static bool score_sample(void *context, cs_prediction *made, cs_error *error) {
    const cs_eval_source *source = context;
    made->product_bytes = sizeof(cs_sample_scores) + (size_t)made->grid.height * made->grid.width;
    cs_sample_scores *scores = made->product = cs_resize(NULL, made->product_bytes, 1);
    if (!cs_dataset_read(source->dataset, made->sample, &(cs_request){.labels = scores->labels}, error))
        return false;
    const cs_scored_sample sample = {&made->grid, source->classes, scores->labels, made->mask,
                                     made->probabilities};
    cs_tally_sample(&scores->tally, &sample, source->settings->rule, scores->counts);
    return true;
}

static bool open_with_models(cs_eval_source *source, const cs_options *options, cs_dataset_options labels,
                             cs_error *error) {
    const cs_eval_settings *settings = source->settings;
    if (!cs_predictor_load(&source->predictor, &settings->inference, &source->groups, error))
        return false;
    const cs_model_info *model = &source->predictor.members[0].model.info;
    cs_model_split split = model->split;
    if (!resolve_split(settings, options, &split, error))
        return false;
    labels.max_files = split.max_files;
    if (!cs_options_given(options, &settings->label_id))
        labels.label_id = model->label_id;
    const cs_selection selection =
        cs_selection_of(&settings->archive, &settings->datadir, &settings->inference.channels);
    if (!cs_predictor_open(&source->predictor, &selection, labels, error))
        return false;
    source->dataset = source->predictor.dataset;
    source->classes = source->predictor.classes;
    source->pipeline = cs_pipeline_create(
        &source->predictor, &(cs_pipeline_settings){settings->report != NULL, score_sample, source});
    return choose_samples(source, &split, error);
}

// --labels is for whichever of the two sides has that variable. `lacking` counts those that have not.
static cs_dataset *open_labels(const cs_eval_source *source, cs_selection selection,
                               const cs_dataset_options *options, int *lacking, cs_error *error) {
    cs_dataset *dataset = cs_dataset_open(&selection, options, source->groups.world, error);
    if (dataset || !selection.reading.labels || error->status == CS_EXIT_USAGE || ++*lacking == 2)
        return dataset;
    selection.reading.labels = NULL;
    return cs_dataset_open(&selection, options, source->groups.world, &(cs_error){0});
}

static bool open_with_masks(cs_eval_source *source, const cs_options *options, cs_dataset_options labels,
                            cs_error *error) {
    const cs_eval_settings *settings = source->settings;
    source->classes = labels.classes = settings->classes;
    if (!cs_min_area_check(&settings->inference.min_areas_km2, source->classes, error))
        return false;
    cs_dataset_options masks = {.need_labels = true, .classes = settings->classes, .masks = true};
    cs_selection selection =
        cs_selection_of(&settings->archive, &settings->predictions, &settings->inference.channels);
    selection.start = selection.end = NULL;
    int lacking = 0;
    source->masks = open_labels(source, selection, &masks, &lacking, error);
    if (!source->masks)
        return false;
    cs_model_split split = split_of_masks(source->masks);
    if (!resolve_split(settings, options, &split, error))
        return false;
    labels.max_files = split.max_files;
    source->dataset = open_labels(
        source, cs_selection_of(&settings->archive, &settings->datadir, &settings->inference.channels),
        &labels, &lacking, error);
    if (!source->dataset || !choose_samples(source, &split, error))
        return false;
    source->mask_of = cs_match_samples(source->dataset, &source->list, source->masks, "mask", error);
    return source->mask_of != NULL;
}

bool cs_eval_source_open(cs_eval_source *source, const cs_eval_settings *settings, const cs_options *options,
                         const cs_world *world, cs_error *error) {
    *source = (cs_eval_source){.settings = settings, .datadir = cs_list_text(&settings->datadir)};
    if ((settings->predictions.count > 0) == (settings->inference.models.count > 0))
        return cs_fail_usage(error, "give either --model FILE or --predictions DIR");
    if (!cs_groups_form(&source->groups, world,
                        settings->predictions.count ? 1 : settings->inference.spatial_partitions, error))
        return false;
    cs_dataset_options labels = {
        .need_labels = true, .label_id = settings->label_id, .skip_bad_files = settings->skip_bad_files};
    return (settings->predictions.count ? open_with_masks : open_with_models)(source, options, labels, error);
}

static void forget_saved(cs_prediction *saved) {
    cs_grid_free(&saved->grid);
    free(saved->mask);
    free(saved->probabilities);
    free(saved->product);
    *saved = (cs_prediction){0};
}

void cs_eval_source_close(cs_eval_source *source) {
    cs_pipeline_destroy(source->pipeline);
    if (source->masks)
        cs_dataset_close(source->dataset);
    cs_dataset_close(source->masks);
    cs_predictor_close(&source->predictor);
    forget_saved(&source->saved);
    cs_probability_reader_close(&source->probabilities);
    free(source->list.samples);
    free(source->mask_of);
    free(source->datadir);
    free(source->samples);
    cs_groups_leave(&source->groups);
}

static bool read_grids(const cs_eval_source *source, int64_t sample, cs_grid *grid, cs_grid *mask_grid,
                       cs_error *error) {
    int labels = source->dataset->samples[sample].file,
        mask = source->masks->samples[source->mask_of[sample]].file;
    if (!cs_dataset_read_grid(source->dataset, labels, grid, error) ||
        !cs_dataset_read_grid(source->masks, mask, mask_grid, error))
        return false;
    return cs_grids_line_up(grid, mask_grid) ||
           cs_fail(
               error,
               "the mask %s (%d x %d) is not on the grid of %s (%d x %d); predict from the labelled files",
               source->masks->files[mask].name, mask_grid->height, mask_grid->width,
               source->dataset->files[labels].name, grid->height, grid->width);
}

static bool read_saved(cs_eval_source *source, const cs_grid *mask_grid, cs_prediction *saved,
                       cs_error *error) {
    const size_t pixels = (size_t)saved->grid.height * saved->grid.width;
    saved->mask = cs_resize(NULL, pixels, 1);
    if (!cs_dataset_read(source->masks, source->mask_of[saved->sample], &(cs_request){.labels = saved->mask},
                         error))
        return false;
    cs_clear_small_patches(&source->settings->inference.min_areas_km2, &saved->grid, saved->mask);
    if (!source->settings->report)
        return true;
    const cs_sample stored = source->masks->samples[source->mask_of[saved->sample]];
    float *probabilities = cs_resize(NULL, source->classes * pixels, sizeof(float));
    char *path = cs_dataset_path(source->masks, stored.file);
    bool found, ok = cs_probabilities_read(&source->probabilities, path, mask_grid, stored.step,
                                           source->classes, probabilities, &found, error);
    if (found)
        saved->probabilities = probabilities;
    else
        free(probabilities);
    free(path);
    return ok;
}

void cs_eval_source_start(cs_eval_source *source, const int64_t *samples, int64_t count) {
    if (source->pipeline) {
        cs_pipeline_start(source->pipeline, samples, count);
        return;
    }
    source->samples =
        memcpy(cs_resize(source->samples, count, sizeof *samples), samples, count * sizeof *samples);
    source->count = count;
    source->next = 0;
}

const cs_prediction *cs_eval_source_next(cs_eval_source *source) {
    if (source->pipeline)
        return cs_pipeline_next(source->pipeline);
    if (source->next == source->count)
        return NULL;
    cs_prediction *saved = &source->saved;
    forget_saved(saved);
    saved->position = source->next++;
    saved->sample = source->samples[saved->position];
    cs_grid mask_grid = {0};
    saved->ok = read_grids(source, saved->sample, &saved->grid, &mask_grid, &saved->error) &&
                read_saved(source, &mask_grid, saved, &saved->error) &&
                score_sample(source, saved, &saved->error);
    cs_grid_free(&mask_grid);
    return saved;
}
