#include "src/train/data.h"

#include "core/base/memory.h"
#include "core/base/numeric.h"
#include "core/base/random.h"
#include "core/base/sorting.h"

#include "io/sample/regridded.h"
#include "src/inference/model_grid.h"
#include <inttypes.h>
#include <stdlib.h>

// `training` is NULL while that set is being opened.
static cs_dataset *open_folder(const cs_text_list *paths, const cs_train_settings *settings,
                               const cs_placement *placement, const cs_dataset *training, cs_error *error) {
    const bool for_training = !training;
    const cs_dataset_options options = {.channels = &settings->channels,
                                        .need_labels = true,
                                        .observer = placement->observer,
                                        .label_id = settings->label_id,
                                        .classes = settings->network.classes,
                                        .local = settings->file_system == CS_FS_LOCAL,
                                        .skip_bad_files = settings->skip_bad_files,
                                        .missing = settings->missing,
                                        .window = settings->network.window,
                                        .step_seconds = for_training ? 0 : training->step_seconds,
                                        .max_files = for_training ? settings->max_files : 0,
                                        .stats_path = for_training ? settings->stats : NULL};
    const cs_selection selection = cs_selection_of(&settings->archive, paths, &settings->channel_list);
    return cs_dataset_open(&selection, &options, placement->world, error);
}

// Nodes with their own files may disagree, so rank 0's first file sets the size.
static bool find_size(cs_dataset *dataset, const cs_real_list *spacing, int *height, int *width,
                      cs_error *error) {
    if (!cs_dataset_check_size(dataset, dataset->grid.height, dataset->grid.width, error))
        return false;
    const cs_data_profile wanted = {.lat_spacing = spacing->values[0], .lon_spacing = spacing->values[1]};
    const bool ok =
        cs_model_grid(&dataset->grid, &wanted, &dataset->regridded, &(cs_error){0}) ||
        cs_fail(error, "%s: at a spacing of %g x %g degrees its grid would be too large; raise --spacing",
                dataset->folder, wanted.lat_spacing, wanted.lon_spacing);
    *height = cs_served_height(dataset, dataset->files);
    *width = cs_served_width(dataset, dataset->files);
    int size[] = {*height, *width};
    cs_broadcast(size, sizeof size, 0, dataset->world->comm);
    return cs_dataset_agree(dataset,
                            ok && ((size[0] == *height && size[1] == *width) ||
                                   cs_fail(error,
                                           "%s: the nodes' files differ in their spacing; put them on one "
                                           "grid with climseg-data import --grid",
                                           dataset->folder)),
                            error);
}

static bool check_series(const cs_dataset *dataset, cs_error *error) {
    return cs_dataset_agree(
        dataset,
        dataset->window == 1 || dataset->step_seconds > 0 ||
            cs_fail(error,
                    "%s: no sample has a step before or after it in its run, so a window would "
                    "hold nothing new; give a series of steps, or use --network unet",
                    dataset->folder),
        error);
}

static bool open_training(cs_train_data *data, const cs_train_settings *settings,
                          const cs_placement *placement, cs_error *error) {
    const cs_text_list *paths = settings->datadir.count ? &settings->datadir : &settings->datadir_train;
    cs_dataset *dataset = data->datasets[0] = open_folder(paths, settings, placement, NULL, error);
    if (!dataset || !find_size(dataset, &settings->spacing, &data->height, &data->width, error) ||
        !check_series(dataset, error))
        return false;
    cs_set set = settings->datadir.count ? CS_SET_TRAIN : CS_SET_ALL;
    cs_feed_init(&data->training, placement, dataset, cs_dataset_subset(dataset, settings->split_mode, set));
    data->split = (cs_model_split){.folders = !settings->datadir.count,
                                   .mode = settings->split_mode,
                                   .max_files = settings->max_files,
                                   .samples = placement->pools == 1 ? dataset->count : 0};
    if (cs_sampler_count(&data->training.sampler) > 0)
        return true;
    return cs_fail(error,
                   "%s: the split leaves none of its %" PRId64 " sample%s for training; add samples, or name "
                   "the sets with --datadir-train and --datadir-validation",
                   paths->count == 1 ? paths->values[0] : dataset->folder, dataset->count,
                   dataset->count == 1 ? "" : "s");
}

static bool open_validation(cs_train_data *data, const cs_train_settings *settings,
                            const cs_placement *placement, cs_error *error) {
    if (!settings->datadir.count && !settings->datadir_validation.count)
        return true;
    cs_dataset *dataset = data->datasets[0];
    data->validation_height = data->height;
    data->validation_width = data->width;
    if (settings->datadir_validation.count) {
        dataset = data->datasets[1] =
            open_folder(&settings->datadir_validation, settings, placement, dataset, error);
        if (!dataset ||
            !find_size(dataset, &settings->spacing, &data->validation_height, &data->validation_width, error))
            return false;
    }
    cs_set set = settings->datadir.count ? CS_SET_VALIDATION : CS_SET_ALL;
    cs_feed_init(&data->validation, placement, dataset,
                 cs_dataset_subset(dataset, settings->split_mode, set));
    return true;
}

static bool check_warp(const cs_augmentation *plan, const char *folder, cs_error *error) {
    const cs_warp warp = plan->warp;
    const int rows = plan->height / 4, columns = plan->width / 4;
    char option[64], most[32];
    if (warp.rows > rows || warp.columns > columns) {
        snprintf(option, sizeof option, "--warp %d %d", warp.rows, warp.columns);
        snprintf(most, sizeof most, "%d %d", rows, columns);
    } else if (warp.ripple > CS_MIN(rows, columns)) {
        snprintf(option, sizeof option, "--ripple %d", warp.ripple);
        snprintf(most, sizeof most, "%d", CS_MIN(rows, columns));
    } else if (warp.shear > columns) {
        snprintf(option, sizeof option, "--shear %d", warp.shear);
        snprintf(most, sizeof most, "%d", columns);
    } else {
        return true;
    }
    return cs_fail_usage(
        error, "%s moves points by more than a quarter of the %d x %d grid of %s; choose at most %s", option,
        plan->height, plan->width, folder, most);
}

static bool plan_augmentation(cs_train_data *data, const cs_train_settings *settings, cs_error *error) {
    const cs_dataset *dataset = data->datasets[0];
    const cs_int_list *crop = &settings->crop, *warp = &settings->warp;
    const cs_augmentation plan = {.roll = settings->roll,
                                  .mirror = settings->mirror,
                                  .warp = {.rows = warp->count ? warp->values[0] : 0,
                                           .columns = warp->count ? warp->values[1] : 0,
                                           .ripple = settings->ripple,
                                           .shear = settings->shear},
                                  .gain = settings->gain,
                                  .noise = settings->noise,
                                  .height = data->height,
                                  .width = data->width,
                                  .crop_height = crop->count ? crop->values[0] : data->height,
                                  .crop_width = crop->count ? crop->values[1] : data->width,
                                  .wraps = dataset->grid.wraps,
                                  .channels = &settings->channels};
    data->augmentation = plan;
    if (plan.crop_height > plan.height || plan.crop_width > plan.width)
        return cs_fail_usage(error,
                             "--crop %d %d is larger than the %d x %d grid of %s; choose a smaller one",
                             plan.crop_height, plan.crop_width, plan.height, plan.width, dataset->folder);
    if (!check_warp(&plan, dataset->folder, error))
        return false;
    if (settings->network.periodic && plan.crop_width < plan.width)
        return cs_fail_usage(error,
                             "--periodic would join the sides of a --crop that does not go round the globe; "
                             "crop in latitude alone (--crop %d %d), or leave out --periodic",
                             plan.crop_height, plan.width);
    if (plan.roll && !plan.wraps)
        return cs_fail_usage(error,
                             "--augment roll needs a grid that goes round the globe, but %s is "
                             "regional; use --crop instead",
                             dataset->folder);
    if (settings->network.periodic && !plan.wraps && dataset->world->rank == 0)
        cs_warn("--periodic joins the east and west edges, but %s is regional", dataset->folder);
    return true;
}

bool cs_train_data_open(cs_train_data *data, const cs_train_settings *settings, const cs_placement *placement,
                        cs_error *error) {
    return open_training(data, settings, placement, error) &&
           open_validation(data, settings, placement, error) &&
           cs_world_agree(placement->world, plan_augmentation(data, settings, error), error);
}

void cs_train_data_close(cs_train_data *data) {
    cs_feed_free(&data->training);
    cs_feed_free(&data->validation);
    for (int i = 0; i < CS_COUNT(data->datasets); i++) {
        cs_dataset_close(data->datasets[i]);
        data->datasets[i] = NULL;
    }
}

static int64_t count_labelled(const int64_t pixels[CS_MAX_CLASSES]) {
    int64_t labelled = 0;
    for (int c = 0; c < CS_MAX_CLASSES; c++)
        labelled += pixels[c];
    return labelled;
}

// The two sets of one folder may share their files, and one pass over both opens each file once.
static bool check_both_sets(cs_train_data *data, cs_error *error) {
    const cs_subset *sets[] = {&data->training.subset, &data->validation.subset};
    cs_subset both = {.samples = cs_alloc((size_t)(sets[0]->count + sets[1]->count), sizeof(int64_t))};
    for (int set = 0; set < CS_COUNT(sets); set++)
        for (int64_t i = 0; i < sets[set]->count; i++)
            both.samples[both.count++] = sets[set]->samples[i];
    both.count = (int64_t)cs_sort_distinct(both.samples, (size_t)both.count);
    int64_t pixels[CS_MAX_CLASSES];
    bool ok = cs_survey_labels(data->training.dataset, &both, pixels, error);
    free(both.samples);
    return ok;
}

bool cs_train_data_survey_labels(cs_train_data *data, cs_train_settings *settings, bool check,
                                 cs_error *error) {
    bool count = settings->count_frequencies && settings->loss == CS_LOSS_WEIGHTED;
    if (!check && !count)
        return true;
    int64_t pixels[CS_MAX_CLASSES] = {0};
    if (!count && data->validation.dataset == data->training.dataset) {
        // The training set needs no count of its own once its first sample is known to have labels.
        const cs_subset first = {CS_MIN(data->training.subset.count, 1), data->training.subset.samples};
        if (!cs_survey_labels(data->training.dataset, &first, pixels, error))
            return false;
        if (count_labelled(pixels) > 0)
            return check_both_sets(data, error);
    }
    if (!cs_survey_labels(data->training.dataset, &data->training.subset, pixels, error))
        return false;
    const int64_t labelled = count_labelled(pixels);
    if (labelled == 0)
        return cs_fail(error,
                       "%s: no pixel of the training samples has a label; check --label-id, or make "
                       "labels with climseg-data label",
                       data->training.dataset->folder);
    for (int c = 0; count && c < settings->network.classes; c++)
        settings->frequencies[c] = (double)pixels[c] / (double)labelled;
    return !check || !data->validation.dataset ||
           cs_survey_labels(data->validation.dataset, &data->validation.subset, pixels, error);
}

static bool survey_range(cs_train_data *data, bool standard, cs_normalization *range, char *origin,
                         cs_error *error) {
    cs_feed *feed = &data->training;
    if (!standard)
        return cs_survey_normalization(feed->dataset, &feed->subset, range, origin, error);
    snprintf(origin, CS_ORIGIN_SIZE, "the training samples' means and deviations");
    return cs_survey_standardization(feed->dataset, &feed->subset, range, error);
}

// Channels that the model lacks are normalised in its manner, from the data.
static bool inherit_range(cs_train_data *data, const cs_train_settings *settings, cs_normalization *range,
                          char *origin, cs_error *error) {
    const cs_data_profile *model = &settings->parent.data;
    int matches[CS_MAX_CHANNELS], added = 0;
    cs_channels_match(&settings->channels, &model->channels, matches);
    for (int k = 0; k < settings->channels.count; k++)
        added += matches[k] < 0;
    *range = (cs_normalization){.channels = settings->channels.count, .standard = model->range.standard};
    char others[CS_ORIGIN_SIZE] = "";
    if (added && !survey_range(data, range->standard, range, others, error))
        return false;
    for (int k = 0; k < settings->channels.count; k++)
        if (matches[k] >= 0) {
            range->min[k] = model->range.min[matches[k]];
            range->max[k] = model->range.max[matches[k]];
        }
    snprintf(origin, CS_ORIGIN_SIZE, "the initial model%s%.400s",
             added ? ", and for added channels from " : "", others);
    return true;
}

bool cs_train_data_find_range(cs_train_data *data, const cs_train_settings *settings, cs_normalization *range,
                              char origin[CS_ORIGIN_SIZE], cs_error *error) {
    if (settings->normalize == CS_NORMALIZE_MODEL)
        return inherit_range(data, settings, range, origin, error);
    if (settings->normalize != CS_NORMALIZE_RUNNING || settings->stats)
        return survey_range(data, settings->normalize == CS_NORMALIZE_STANDARD, range, origin, error);
    *range = cs_normalization_empty(settings->channels.count);
    snprintf(origin, CS_ORIGIN_SIZE, "the samples as they are read");
    return true;
}

int64_t cs_train_data_validation_count(const cs_train_data *data) {
    return cs_sampler_count(&data->validation.sampler);
}

bool cs_train_data_connect(cs_train_data *data, const cs_train_settings *settings, int first_row, int rows,
                           const cs_backend *backend, cs_error *error) {
    data->augmentation.first_row = first_row;
    data->augmentation.rows = rows;
    // Where the band lies is then the augmentation's choice, sample by sample.
    return cs_feed_connect(&data->training, settings, first_row,
                           cs_augmentation_rows_read(&data->augmentation),
                           (int64_t)settings->batch * settings->accumulate, backend, error);
}

void cs_train_data_start_epoch(cs_train_data *data, const cs_train_settings *settings, int64_t epoch,
                               int64_t steps, const cs_normalization *range) {
    enum { EPOCH_STREAM = -1, AUGMENTATION_STREAM = 2 }; // apart from the first weights', and the feed's
    cs_feed *feed = &data->training;
    uint64_t key = cs_random_key((uint64_t)settings->seed, (uint64_t)EPOCH_STREAM);
    key = cs_random_key(cs_random_key(key, (uint64_t)epoch), (uint64_t)feed->placement->pool);
    cs_prefetcher_stop(feed->prefetcher); // no hook may be reading the old key
    data->augmentation.key = cs_random_key(key, AUGMENTATION_STREAM);
    cs_feed_start(feed, steps, &key,
                  (cs_prefetch_list){.range = range,
                                     .running = settings->normalize == CS_NORMALIZE_RUNNING,
                                     .hooks = cs_augmentation_hooks(&data->augmentation)});
}
