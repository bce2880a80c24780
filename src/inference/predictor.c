#include "src/inference/predictor.h"

#include "core/base/numeric.h"
#include "core/base/text_stream.h"
#include "core/geo/regrid.h"
#include "io/output/classes.h"
#include "src/inference/min_area.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

// Beyond this factor, regridding cannot make data look like the model's.
static const double FAR_SPACING = 4;

bool cs_predictor_load(cs_predictor *predictor, const cs_inference *settings, const cs_groups *groups,
                       cs_error *error) {
    *predictor =
        (cs_predictor){.settings = settings, .groups = groups, .member_count = settings->models.count};
    predictor->members = cs_alloc(predictor->member_count, sizeof *predictor->members);
    for (int i = 0; i < predictor->member_count; i++) {
        cs_model *model = &predictor->members[i].model;
        if (!cs_model_load(model, settings->models.values[i], groups->world, error))
            return false;
        if (i > 0 && model->info.network.classes != predictor->classes)
            return cs_fail(error, "%s has %d classes, but %s has %d; average only models of the same classes",
                           settings->models.values[i], model->info.network.classes,
                           settings->models.values[0], predictor->classes);
        predictor->classes = model->info.network.classes;
    }
    return cs_min_area_check(&settings->min_areas_km2, predictor->classes, error);
}

// The user names the inputs that come from the file, with or without those that come from the grid.
static bool choose_channels(const cs_channels *own, const cs_text_list *names, cs_channels *chosen,
                            cs_error *error) {
    int from_file = 0;
    for (int i = 0; i < own->count; i++)
        from_file += !cs_channel_from_grid(own->names[i]);
    if (names->count && names->count != from_file && names->count != own->count) {
        cs_text_stream list;
        FILE *out = cs_text_stream_open(&list);
        for (int i = 0; i < own->count; i++)
            if (!cs_channel_from_grid(own->names[i]))
                fprintf(out, " %s", own->names[i]);
        char *text = cs_text_stream_close(&list);
        cs_error_set(error, CS_EXIT_USAGE,
                     "--channels has %d names, but the model reads %d; give one for each of:%s", names->count,
                     from_file, text);
        free(text);
        return false;
    }
    chosen->count = 0;
    for (int i = 0, next = 0; i < own->count; i++) {
        bool named = names->count == own->count || (names->count && !cs_channel_from_grid(own->names[i]));
        if (!cs_channels_add(chosen, named ? names->values[next++] : own->names[i], error))
            return false;
    }
    return true;
}

bool cs_predictor_open(cs_predictor *predictor, const char *path, cs_dataset_options options,
                       cs_error *error) {
    const cs_world *world = predictor->groups->world;
    cs_channels channels;
    options.channels = &channels;
    options.classes = predictor->classes;
    for (cs_member *member = predictor->members; member < predictor->members + predictor->member_count;
         member++) {
        const cs_data_profile *profile = &member->model.info.data;
        if (!choose_channels(&profile->channels, &predictor->settings->channels, &channels, error))
            return false;
        cs_dataset *dataset = cs_dataset_open(path, &options, world, error);
        if (!dataset)
            return false;
        member->feed = (cs_feed){.dataset = dataset, .model = profile, .regrid = predictor->settings->regrid};
        if (predictor->dataset) {
            if (dataset->count != predictor->dataset->count)
                return cs_fail(error,
                               "%s: the models can read different samples of it (%lld and %lld); remove "
                               "the files that lack some model's channels",
                               path, (long long)predictor->dataset->count, (long long)dataset->count);
            continue;
        }
        predictor->dataset = dataset;
        if (world->rank == 0) {
            fputs(dataset->matches, stdout);
            cs_warn_if_unlike(dataset, profile, predictor->settings->regrid);
        }
    }
    return true;
}

void cs_predictor_close(cs_predictor *predictor) {
    for (int i = 0; i < predictor->member_count; i++) {
        cs_tile_runner_free(&predictor->members[i].runner);
        cs_feed_close(&predictor->members[i].feed);
        cs_model_free(&predictor->members[i].model);
    }
    free(predictor->members);
    free(predictor->probabilities);
    free(predictor->mask);
    free(predictor->on_model_grid);
    free(predictor->plane);
    *predictor = (cs_predictor){0};
}

bool cs_predictor_begin_list(cs_predictor *predictor, const cs_subset *list, cs_error *error) {
    const cs_groups *groups = predictor->groups;
    int64_t *own = cs_alloc(list->count / groups->count + 1, sizeof *own), count = 0;
    for (int64_t i = groups->own; i < list->count; i += groups->count)
        own[count++] = list->samples[i];
    bool ok = true;
    // A band's rows are known only with its sample's grid, so bands are read when they are needed.
    for (int i = 0; i < predictor->member_count && ok && count && groups->band.size == 1; i++)
        ok = cs_feed_read_ahead(&predictor->members[i].feed, own, count, predictor->settings->read_threads,
                                error);
    free(own);
    return cs_world_agree(groups->world, ok, error);
}

void cs_predictor_end_list(cs_predictor *predictor) {
    int64_t missing = 0;
    for (int i = 0; i < predictor->member_count; i++) {
        cs_feed_stop_reading_ahead(&predictor->members[i].feed);
        missing += predictor->members[i].feed.missing;
    }
    cs_allreduce(&missing, 1, MPI_INT64_T, MPI_SUM, predictor->groups->world->comm);
    if (!missing || predictor->groups->world->rank != 0)
        return;
    const cs_dataset *dataset = predictor->dataset;
    cs_warn("%s has missing values, which the network saw as each channel's minimum; climseg-data check "
            "lists them",
            dataset->file_count == 1 ? dataset->files[0].name : dataset->folder);
}

// A copy of the sample whose pixel (r, c) is the sample's (r or its mirror image, c + roll).
typedef struct {
    bool mirrored;
    int roll;
    float weight; // in the average
} view;

static bool fill_input(cs_member *member, view copy, cs_span rows, cs_span columns, cs_error *error) {
    cs_tile_runner *runner = &member->runner;
    const cs_data_profile *profile = &member->model.info.data;
    int first = rows.start + runner->first_row, count = runner->own_rows;
    int width = runner->columns.size, tile = runner->columns.tile;
    size_t stride;
    const float *values = cs_feed_rows(
        &member->feed, copy.mirrored ? runner->rows.size - first - count : first, count, &stride, error);
    if (!values)
        return false;
    for (int channel = 0; channel < profile->channels.count; channel++) {
        float sign = copy.mirrored && cs_channel_flips_sign(profile->channels.names[channel]) ? -1 : 1;
#pragma omp parallel for
        for (int row = 0; row < count; row++) {
            const float *from =
                values + channel * stride + (size_t)(copy.mirrored ? count - 1 - row : row) * width;
            float *to = runner->input + ((size_t)channel * count + row) * tile;
            for (int i = 0, source = (columns.start + copy.roll) % width, target = columns.shift; i < tile;
                 i++) {
                to[target] = sign * from[source];
                source = source + 1 < width ? source + 1 : 0;
                target = target + 1 < tile ? target + 1 : 0;
            }
        }
    }
    cs_normalize(&profile->range, runner->input, (int64_t)count * tile, runner->input);
    return true;
}

static void add_tile(const cs_tile_runner *runner, view copy, cs_span rows, cs_span columns, float *sum) {
    int height = runner->rows.size, width = runner->columns.size, tile = runner->columns.tile;
    for (size_t class_id = 0; class_id < (size_t)runner->graph.network.classes; class_id++) {
#pragma omp parallel for
        for (int i = rows.keep_from; i < rows.keep_to; i++) {
            int row = copy.mirrored ? height - 1 - (rows.start + i) : rows.start + i;
            const float *from = runner->probabilities + (class_id * runner->rows.tile + i) * tile;
            float *to = sum + (class_id * height + row) * width;
            int source = (columns.keep_from + columns.shift) % tile;
            int target = (columns.start + columns.keep_from + copy.roll) % width;
            for (int j = columns.keep_from; j < columns.keep_to; j++) {
                to[target] += copy.weight * from[source];
                source = source + 1 < tile ? source + 1 : 0;
                target = target + 1 < width ? target + 1 : 0;
            }
        }
    }
}

static bool add_view(cs_member *member, view copy, float *sum, cs_error *error) {
    cs_tile_runner *runner = &member->runner;
    for (cs_span rows = {0}; cs_tile_axis_next(&runner->rows, &rows);) {
        for (cs_span columns = {0}; cs_tile_axis_next(&runner->columns, &columns);) {
            if (!cs_world_agree(&runner->groups->band, fill_input(member, copy, rows, columns, error), error))
                return false;
            if (!cs_tile_runner_run(runner, error)) {
                cs_error_prefix(error, "%s",
                                cs_dataset_file_of(member->feed.dataset, member->feed.sample)->name);
                return false;
            }
            if (runner->groups->leads)
                add_tile(runner, copy, rows, columns, sum);
        }
    }
    return true;
}

static float *zeroed(float *values, size_t count) {
    return memset(cs_resize(values, count, sizeof *values), 0, count * sizeof *values);
}

static void add_regridded(cs_predictor *predictor, const cs_feed *feed) {
    size_t from = (size_t)feed->grid.height * feed->grid.width;
    size_t to = (size_t)feed->file_grid.height * feed->file_grid.width;
    predictor->plane = cs_resize(predictor->plane, to, sizeof(float));
    for (int class_id = 0; class_id < predictor->classes; class_id++) {
        cs_regrid_bilinear(&feed->grid, predictor->on_model_grid + class_id * from, &feed->file_grid, 0,
                           predictor->plane);
        for (size_t i = 0; i < to; i++)
            predictor->probabilities[class_id * to + i] += predictor->plane[i];
    }
}

static bool add_member(cs_predictor *predictor, cs_member *member, cs_error *error) {
    const cs_grid *grid = &member->feed.grid;
    bool goes_back = predictor->groups->leads && member->feed.regridded;
    if (goes_back)
        predictor->on_model_grid =
            zeroed(predictor->on_model_grid, (size_t)predictor->classes * grid->height * grid->width);
    float *sum = goes_back ? predictor->on_model_grid : predictor->probabilities;
    int mirrors = predictor->settings->mirror ? 2 : 1, rolls = grid->wraps ? predictor->settings->rolls : 1;
    for (int i = 0; i < mirrors * rolls; i++) {
        view copy = {.mirrored = i >= rolls,
                     .roll = i % rolls * grid->width / rolls,
                     .weight = 1.0F / (mirrors * rolls * predictor->member_count)};
        if (!add_view(member, copy, sum, error))
            return false;
    }
    if (goes_back)
        add_regridded(predictor, &member->feed);
    return true;
}

static void describe(const cs_member *member, const cs_inference *settings) {
    const cs_tile_runner *runner = &member->runner;
    const cs_feed *feed = &member->feed;
    printf("Backend: %s\n", runner->backend->description);
    if (feed->regridded)
        printf("Regridding: %d x %d to %d x %d, the model's spacing, and back\n", feed->file_grid.height,
               feed->file_grid.width, feed->grid.height, feed->grid.width);
    double ratio = (double)feed->grid.width / feed->file_grid.width;
    if (fmax(ratio, 1 / ratio) > FAR_SPACING)
        cs_warn("the model was trained on a much %s grid than the data's, so %s; train one on this spacing",
                ratio < 1 ? "coarser" : "finer",
                ratio < 1 ? "the masks will lack detail" : "it may miss storms");
    if (runner->rows.tile == runner->rows.size && runner->columns.tile == runner->columns.size)
        return;
    int overlap = CS_MIN(runner->rows.tile < runner->rows.size ? runner->rows.overlap : INT32_MAX,
                         runner->columns.tile < runner->columns.size ? runner->columns.overlap : INT32_MAX);
    printf("Tiles: %d x %d, overlap %d; the network's reach is %d\n", runner->rows.tile, runner->columns.tile,
           overlap, runner->footprint.reach);
    if (overlap < runner->footprint.reach && !settings->overlap)
        cs_warn(
            "the tiles that fit in memory overlap by less than the network's reach, so faint seams may show; "
            "for exact masks give more memory or --spatial-partitions");
}

static bool arrays_fit(const cs_predictor *predictor, const cs_feed *feed, cs_error *error) {
    double pixels = (double)feed->file_grid.height * feed->file_grid.width;
    if (feed->regridded)
        pixels += (double)feed->grid.height * feed->grid.width;
    // Asking the system for every small sample would cost more than the sample.
    double bytes = pixels * sizeof(float) * (predictor->classes + 1);
    return bytes < 0x1p28 || !predictor->groups->leads ||
           cs_memory_fits(bytes, 1, "a whole grid's probabilities", "cut the grid into regions", error);
}

bool cs_predictor_run(cs_predictor *predictor, int64_t sample, cs_error *error) {
    const cs_groups *groups = predictor->groups;
    for (int i = 0; i < predictor->member_count; i++) {
        cs_member *member = &predictor->members[i];
        bool ok = cs_feed_select(&member->feed, sample, error) && arrays_fit(predictor, &member->feed, error);
        if (!cs_world_agree(&groups->band, ok, error) ||
            !cs_tile_runner_prepare(&member->runner, &member->model, &member->feed.grid, predictor->settings,
                                    groups, error))
            return false;
    }
    if (groups->world->rank == 0 && !predictor->described)
        describe(predictor->members, predictor->settings);
    predictor->described = true;

    predictor->grid = &predictor->members[0].feed.file_grid;
    size_t pixels = (size_t)predictor->grid->height * predictor->grid->width;
    if (groups->leads)
        predictor->probabilities = zeroed(predictor->probabilities, predictor->classes * pixels);
    for (int i = 0; i < predictor->member_count; i++)
        if (!add_member(predictor, &predictor->members[i], error))
            return false;
    if (groups->leads) {
        predictor->mask = cs_resize(predictor->mask, pixels, 1);
        cs_choose_classes(predictor->probabilities, predictor->classes, pixels, predictor->mask);
        cs_clear_small_patches(&predictor->settings->min_areas_km2, predictor->grid, predictor->mask);
    }
    return true;
}

static char *join_members(const cs_predictor *predictor, bool paths) {
    cs_text_stream text;
    FILE *out = cs_text_stream_open(&text);
    for (int i = 0; i < predictor->member_count; i++)
        fprintf(out, "%s%s", i ? " " : "",
                paths ? predictor->settings->models.values[i] : predictor->members[i].model.info.identity);
    return cs_text_stream_close(&text);
}

char *cs_predictor_identity(const cs_predictor *predictor) {
    return join_members(predictor, false);
}

char *cs_predictor_paths(const cs_predictor *predictor) {
    return join_members(predictor, true);
}
