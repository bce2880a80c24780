#include "io/sample/survey.h"

#include "core/base/memory.h"
#include "core/base/numeric.h"
#include "io/file/files.h"
#include "io/sample/dataset_state.h"

#include "io/field/moments.h"
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

// What a rank learns from its samples.
typedef struct {
    cs_normalization range;
    cs_moments moments[CS_MAX_CHANNELS];
    int64_t pixels[CS_MAX_CLASSES];
} findings;

typedef bool sample_survey(cs_dataset *dataset, int64_t sample, findings *found, cs_error *error);

// Runs over this rank's part of the subset, on its threads. Neighbours stay together, as they may share a
// file.
static bool survey_own_samples(cs_dataset *dataset, const cs_subset *subset, sample_survey *survey,
                               findings *total, cs_error *error) {
    int64_t first = subset->count * dataset->rank / dataset->ranks;
    int64_t end = subset->count * (dataset->rank + 1) / dataset->ranks;
    _Atomic int64_t first_failure = end;
    pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
#pragma omp parallel for schedule(dynamic)
    for (int64_t i = first; i < end; i++) {
        if (i > first_failure)
            continue;
        findings found = {.range = cs_normalization_empty(dataset->channels.count)};
        cs_error failure;
        cs_region_tick(dataset->options.observer);
        bool ok = survey(dataset, subset->samples[i], &found, &failure);
        pthread_mutex_lock(&mutex);
        if (ok) {
            cs_normalization_merge(&total->range, &found.range);
            for (int k = 0; k < dataset->channels.count; k++)
                cs_moments_merge(&total->moments[k], &found.moments[k]);
            for (int label = 0; label < CS_MAX_CLASSES; label++)
                total->pixels[label] += found.pixels[label];
        } else if (!dataset->options.skip_bad_files && i < first_failure) {
            first_failure = i;
            *error = failure;
        }
        pthread_mutex_unlock(&mutex);
    }
    return first_failure == end;
}

static bool survey_range(cs_dataset *dataset, int64_t sample, findings *found, cs_error *error) {
    return cs_dataset_widen_range(dataset, sample, &found->range, error);
}

// Sets `found` if there is a file of statistics, which may still be a bad one.
static bool read_statistics(cs_dataset *dataset, cs_normalization *range, char *origin, bool *found,
                            cs_error *error) {
    const char *given = dataset->options.stats_path;
    char *path = given ? cs_copy_text(given) : cs_statistics_beside(&dataset->joined->archive.selection);
    bool ok = true;
    *found = given || cs_is_file(path);
    if (*found) {
        ok = cs_statistics_read_range(path, &dataset->joined->description, range, error);
        snprintf(origin, CS_ORIGIN_SIZE, "%s", path);
    }
    free(path);
    return ok;
}

bool cs_survey_normalization(cs_dataset *dataset, const cs_subset *training, cs_normalization *range,
                             char origin[CS_ORIGIN_SIZE], cs_error *error) {
    findings total = {.range = cs_normalization_empty(dataset->channels.count)};
    snprintf(origin, CS_ORIGIN_SIZE, "the training samples");
    bool found = false;
    bool ok = dataset->rank > 0 || read_statistics(dataset, &total.range, origin, &found, error);
    if (dataset->ranks > 1) {
        cs_broadcast(&found, sizeof found, 0, dataset->comm);
        cs_broadcast(origin, CS_ORIGIN_SIZE, 0, dataset->comm);
    }
    ok = ok && (found || survey_own_samples(dataset, training, survey_range, &total, error));
    if (!cs_dataset_agree(dataset, ok, error))
        return false;
    *range = total.range;
    if (dataset->world)
        cs_normalization_join(range, dataset->world->comm);
    return true;
}

static bool survey_moments(cs_dataset *dataset, int64_t sample, findings *found, cs_error *error) {
    const cs_data_file *file = cs_dataset_file_of(dataset, sample);
    const int rows = cs_dataset_band_rows(dataset, sample);
    cs_request request = {
        .fields = cs_resize(NULL, (size_t)rows * file->width * dataset->channels.count, sizeof(float))};
    bool ok = true;
    for (; ok && request.first_row < file->height; request.first_row += rows) {
        request.rows = CS_MIN(rows, file->height - request.first_row);
        const int64_t pixels = (int64_t)request.rows * file->width;
        ok = cs_dataset_read(dataset, sample, &request, error);
        for (int k = 0; ok && k < dataset->channels.count; k++) {
            const cs_moments band = cs_moments_of(request.fields + k * pixels, pixels);
            cs_moments_merge(&found->moments[k], &band);
        }
    }
    free(request.fields);
    return ok;
}

bool cs_survey_standardization(cs_dataset *dataset, const cs_subset *training, cs_normalization *range,
                               cs_error *error) {
    findings own = {0};
    if (!cs_dataset_agree(dataset, survey_own_samples(dataset, training, survey_moments, &own, error), error))
        return false;
    const cs_world *world = dataset->world;
    const int channels = dataset->channels.count;
    cs_moments *all = cs_alloc((size_t)world->size * channels, sizeof *all);
    memcpy(all + (size_t)world->rank * channels, own.moments, channels * sizeof *all);
    cs_allreduce(all, (size_t)world->size * channels * (sizeof *all / sizeof(double)), MPI_DOUBLE, MPI_SUM,
                 world->comm);
    *range = cs_normalization_empty(channels);
    range->standard = true;
    for (int k = 0; k < channels; k++) {
        for (int rank = 1; rank < world->size; rank++)
            cs_moments_merge(&all[k], &all[rank * channels + k]);
        if (all[k].count > 0) {
            range->min[k] = (float)all[k].mean;
            range->max[k] = (float)(all[k].mean + sqrt(all[k].squares / all[k].count));
        }
    }
    free(all);
    return true;
}

static bool survey_labels(cs_dataset *dataset, int64_t sample, findings *found, cs_error *error) {
    if (dataset->state->counted[dataset->samples[sample].file])
        return true;
    const cs_data_file *file = cs_dataset_file_of(dataset, sample);
    int64_t pixels = (int64_t)file->height * file->width;
    cs_request request = {.labels = cs_alloc((size_t)pixels, 1)};
    bool ok = cs_dataset_read(dataset, sample, &request, error);
    if (ok)
        cs_count_classes(request.labels, pixels, dataset->options.classes, found->pixels);
    free(request.labels);
    return ok;
}

// Each run is counted in a byte, so that a vector holds as many counts as labels.
void cs_count_classes(const uint8_t *labels, int64_t count, int classes, int64_t *pixels) {
    enum { RUN = 240 };
    int64_t first = 0;
    for (; first + RUN <= count; first += RUN)
        for (int label = 0; label < classes; label++) {
            uint8_t equal = 0;
#pragma omp simd reduction(+ : equal)
            for (int i = 0; i < RUN; i++)
                equal += labels[first + i] == (uint8_t)label;
            pixels[label] += equal;
        }
    for (; first < count; first++)
        if (labels[first] < classes)
            pixels[labels[first]]++;
}

bool cs_survey_labels(cs_dataset *dataset, const cs_subset *subset, int64_t pixels[CS_MAX_CLASSES],
                      cs_error *error) {
    findings total = {0};
    if (!cs_dataset_agree(dataset, survey_own_samples(dataset, subset, survey_labels, &total, error), error))
        return false;
    const cs_index *index = &dataset->joined->archive.index;
    for (int64_t i = 0; index->class_pixels && i < subset->count; i++) {
        const int64_t sample = subset->samples[i];
        const cs_piece lead = dataset->joined->join.leads[sample];
        for (int label = 0; dataset->state->counted[dataset->samples[sample].file] && label < index->classes;
             label++)
            total.pixels[label] +=
                index->class_pixels[(index->files[lead.file].first_sample + lead.step) * index->classes +
                                    label];
    }
    memcpy(pixels, total.pixels, sizeof total.pixels);
    if (dataset->world)
        cs_allreduce(pixels, CS_MAX_CLASSES, MPI_INT64_T, MPI_SUM, dataset->world->comm);
    return true;
}

void cs_dataset_profile(const cs_dataset *dataset, const cs_normalization *range, cs_data_profile *profile) {
    profile->channels = dataset->channels;
    memcpy(profile->units, dataset->units, sizeof profile->units);
    profile->range = *range;
    profile->step_seconds = dataset->step_seconds;
    const cs_grid *grid = dataset->regridded.height ? &dataset->regridded : &dataset->grid;
    profile->lat_spacing = cs_grid_lat_spacing(grid);
    profile->lon_spacing = cs_grid_lon_spacing(grid);
}

// Returns whether it warned.
static bool warn_of_channel(const cs_dataset *dataset, const cs_data_profile *model,
                            const cs_normalization *seen, int k) {
    const char *file = dataset->files[0].name, *name = dataset->channels.names[k];
    if (model->units[k][0] && dataset->units[k][0] && strcmp(model->units[k], dataset->units[k]) != 0) {
        cs_warn("%s: %s is in %s, but the model was trained on %s in %s; check --channels, or convert the "
                "variable",
                file, name, dataset->units[k], model->channels.names[k], model->units[k]);
        return true;
    }
    double min = model->range.min[k], max = model->range.max[k], span = max - min;
    if (!(span > 0) || seen->min[k] > seen->max[k])
        return false;
    // A field in too large a unit shrinks toward 0, which may well lie inside the range.
    bool shrunk = fmaxf(fabsf(seen->min[k]), fabsf(seen->max[k])) < 0.005 * fmax(fabs(min), fabs(max));
    if (model->range.standard) {
        // Rain's peaks lie hundreds of deviations out, but some of any map lies near the mean.
        const bool near = seen->min[k] <= min + 5 * span && seen->max[k] >= min - 5 * span &&
                          seen->max[k] - seen->min[k] <= 1000 * span;
        if (shrunk || !near)
            cs_warn(
                "%s: %s runs from %g to %g, far from the mean of %g and deviation of %g that the model was "
                "trained on; check its units and fill value with climseg-data check",
                file, name, (double)seen->min[k], (double)seen->max[k], min, span);
        return shrunk || !near;
    }
    if (!shrunk && seen->min[k] >= min - span && seen->max[k] <= max + span)
        return false;
    cs_warn(
        "%s: %s runs from %g to %g, far from the %g to %g that the model was trained on; check its units and "
        "fill value with climseg-data check, or train on data like this",
        file, name, (double)seen->min[k], (double)seen->max[k], min, max);
    return true;
}

static bool spacings_differ(double a, double b) {
    return a > 0 && b > 0 && fmax(a / b, b / a) > 1.5;
}

int cs_warn_if_unlike(cs_dataset *dataset, const cs_data_profile *model, bool regrids) {
    // A sample that cannot be read is reported when its turn comes.
    cs_normalization seen = cs_normalization_empty(dataset->channels.count);
    const bool read = cs_dataset_widen_range(dataset, 0, &seen, &(cs_error){0});
    return cs_warn_if_seen_unlike(dataset, model, read ? &seen : NULL, regrids);
}

int cs_warn_if_seen_unlike(const cs_dataset *dataset, const cs_data_profile *model,
                           const cs_normalization *seen, bool regrids) {
    int warnings = 0;
    for (int k = 0; seen && k < CS_MIN(dataset->channels.count, model->range.channels); k++)
        warnings += warn_of_channel(dataset, model, seen, k);
    double lat = cs_grid_lat_spacing(&dataset->grid), lon = cs_grid_lon_spacing(&dataset->grid);
    if (!regrids && (spacings_differ(lat, model->lat_spacing) || spacings_differ(lon, model->lon_spacing))) {
        cs_warn("%s: its spacing is %.3g x %.3g degrees, but the model was trained on %.3g x %.3g, so storms "
                "will "
                "have the wrong size; regrid it with climseg-data import --grid %.0f %.0f",
                dataset->files[0].name, lat, lon, model->lat_spacing, model->lon_spacing,
                180 / fmax(model->lat_spacing, 1e-3) + 1, 360 / fmax(model->lon_spacing, 1e-3));
        warnings++;
    }
    return warnings;
}
