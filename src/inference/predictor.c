#include "src/inference/predictor.h"

#include "core/base/text_stream.h"
#include "io/sample/survey.h"
#include "src/inference/min_area.h"

#include <stdlib.h>
#include <string.h>

bool cs_predictor_load(cs_predictor *predictor, const cs_inference *settings, const cs_groups *groups,
                       cs_error *error) {
    *predictor =
        (cs_predictor){.settings = settings, .groups = groups, .member_count = settings->models.count};
    predictor->datasets = cs_alloc(predictor->member_count, sizeof(cs_dataset *));
    predictor->members = cs_alloc(predictor->member_count, sizeof *predictor->members);
    for (int i = 0; i < predictor->member_count; i++) {
        cs_model *model = &predictor->members[i].model;
        if (!cs_model_load(model, settings->models.values[i], groups->world, error))
            return false;
        if (!cs_channels_are_named(&model->info.data.channels) &&
            !cs_model_name_channels(model, settings->models.values[i], settings->channels.values,
                                    settings->channels.count, error))
            return false;
        if (i > 0 && model->info.network.classes != predictor->classes)
            return cs_fail(error, "%s has %d classes, but %s has %d; average only models of the same classes",
                           settings->models.values[i], model->info.network.classes,
                           settings->models.values[0], predictor->classes);
        predictor->classes = model->info.network.classes;
    }
    return cs_min_area_check(&settings->min_areas_km2, predictor->classes, error);
}

// Q, PS, U and V may be what an input is derived from.
static bool check_assigned(const cs_channels *own, const cs_text_list *names, cs_error *error) {
    for (int i = 0; i < names->count; i++) {
        cs_channels one = {0};
        char other[CS_CHANNEL_NAME_SIZE];
        cs_channels_add(&one, names->values[i], error);
        if (cs_channels_find(own, one.names[0]) < 0 && !cs_word_in_list(one.names[0], "Q PS U V IVTX IVTY") &&
            !(cs_other_component(one.names[0], other) && cs_channels_find(own, other) >= 0))
            return cs_fail_usage(
                error, "--channels %s: the model does not read %s; see its inputs with climseg-model info",
                names->values[i], one.names[0]);
    }
    return true;
}

// The user names the inputs that come from the file, with or without those that come from the grid.
static bool choose_channels(const cs_channels *own, const cs_text_list *names, cs_channels *chosen,
                            cs_error *error) {
    int from_file = 0;
    for (int i = 0; i < own->count; i++)
        from_file += !cs_channel_from_grid(own->names[i]);
    if (names->count && cs_channels_are_named(own) && cs_check_assignments(names, error)) {
        *chosen = *own;
        return check_assigned(own, names, error);
    }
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

static bool same_channels(const cs_channels *a, const cs_channels *b) {
    bool same = a->count == b->count;
    for (int i = 0; same && i < a->count; i++)
        same = strcmp(a->names[i], b->names[i]) == 0;
    return same;
}

static bool reads_alike(const cs_dataset *dataset, const cs_dataset_options *options) {
    return same_channels(&dataset->channels, options->channels) &&
           dataset->options.window == options->window &&
           dataset->options.step_seconds == options->step_seconds;
}

// Other files may lead the samples of another model, but they must be those of the same times.
static bool have_same_samples(const cs_dataset *a, const cs_dataset *b) {
    bool same = a->count == b->count;
    for (int64_t i = 0; same && i < a->count; i++)
        same = cs_time_compare(a->samples[i].time, b->samples[i].time) == 0;
    return same;
}

static bool check_same_size(const cs_dataset *a, const cs_dataset *b, cs_error *error) {
    for (int64_t i = 0; i < a->count; i++) {
        const cs_data_file *first = cs_dataset_file_of(a, i), *second = cs_dataset_file_of(b, i);
        if (first->height != second->height || first->width != second->width)
            return cs_fail(error,
                           "%s: one model's channels lie on a grid of %d x %d, and another's on %d x %d; put "
                           "them on one grid",
                           first->name, first->height, first->width, second->height, second->width);
    }
    return true;
}

// Models that read the same channels share one dataset, so a committee reads each sample once.
static bool open_for(cs_predictor *predictor, cs_member *member, const cs_selection *selection,
                     cs_dataset_options options, cs_error *error) {
    cs_channels channels;
    if (!choose_channels(&member->model.info.data.channels, &predictor->settings->channels, &channels, error))
        return false;
    options.channels = &channels;
    options.window = member->model.info.network.window;
    options.step_seconds = member->model.info.data.step_seconds;
    for (member->dataset = 0; member->dataset < predictor->dataset_count; member->dataset++)
        if (reads_alike(predictor->datasets[member->dataset], &options))
            return true;
    options.missing = predictor->settings->missing;
    options.classes = predictor->classes;
    const cs_world *sharers = selection->reading.memory ? NULL : predictor->groups->world;
    cs_dataset *dataset = cs_dataset_open(selection, &options, sharers, error);
    if (!dataset)
        return false;
    predictor->datasets[predictor->dataset_count++] = dataset;
    predictor->dataset = predictor->datasets[0];
    if (!predictor->widest || dataset->window > predictor->widest->window)
        predictor->widest = dataset;
    if (have_same_samples(dataset, predictor->dataset))
        return check_same_size(predictor->dataset, dataset, error);
    return cs_fail(error,
                   "%s: the models can read different samples of it (%lld and %lld); remove "
                   "the files that lack some model's channels",
                   dataset->folder, (long long)predictor->dataset->count, (long long)dataset->count);
}

bool cs_predictor_open(cs_predictor *predictor, const cs_selection *selection, cs_dataset_options options,
                       cs_error *error) {
    for (int i = 0; i < predictor->member_count; i++)
        if (!open_for(predictor, &predictor->members[i], selection, options, error))
            return false;
    if (predictor->groups->world->rank > 0)
        return true;
    cs_say("%s", predictor->dataset->matches);
    // A simulation's arrays may have no values yet.
    if (!selection->reading.memory)
        cs_warn_if_unlike(predictor->dataset, &predictor->members->model.info.data,
                          predictor->settings->regrid);
    return true;
}

void cs_predictor_forget_data(cs_predictor *predictor) {
    predictor->dataset_count = 0;
    predictor->dataset = predictor->widest = NULL;
}

void cs_predictor_close_data(cs_predictor *predictor) {
    for (int i = 0; i < predictor->dataset_count; i++)
        cs_dataset_close(predictor->datasets[i]);
    cs_predictor_forget_data(predictor);
}

void cs_predictor_close(cs_predictor *predictor) {
    for (int i = 0; i < predictor->member_count; i++)
        cs_model_free(&predictor->members[i].model);
    cs_predictor_close_data(predictor);
    free(predictor->members);
    free((void *)predictor->datasets);
    *predictor = (cs_predictor){0};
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
