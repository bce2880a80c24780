// A ClimateNet folder: the weights of a CGNet in weights.pth, and its fields and labels in config.json.
#include "core/base/memory.h"
#include "core/base/numeric.h"
#include "io/file/files.h"
#include "io/model/classes.h"
#include "io/model/climatenet_config.h"
#include "io/model/importer.h"
#include "io/torch/weights.h"

#include <stdlib.h>
#include <string.h>

enum { HEIGHT = 768, WIDTH = 1152 }; // from pole to pole, and round the globe
static const char WEIGHTS[] = "weights.pth", CONFIG[] = "config.json";

// Of whole maps, in the units that climseg reads. A region's may well be a few times smaller.
static const struct {
    const char *name;
    double deviation;
} USUAL[] = {{"TMQ", 16}, {"U850", 8}, {"V850", 6}, {"PSL", 1400}};
static const double FARTHEST_FACTOR = 8;

// The weights' file stands for its folder.
static bool recognises(const char *path) {
    return cs_is_folder(path) || (strcmp(cs_path_name(path), WEIGHTS) == 0 && cs_is_file(path));
}

static const float *values_of(const cs_model *model, const char *name) {
    return model->parameters + cs_definition_find(&model->definition, name)->offset;
}

// One batch normalisation saw the inputs themselves, so the weights remember how widely they varied.
static bool check_statistics(const cs_model *model, cs_error *error) {
    const cs_data_profile *data = &model->info.data;
    const float *variances = values_of(model, "b1.bn/var") + model->info.network.stem;
    for (int k = 0; k < data->channels.count; k++) {
        const cs_meaning meaning = cs_meaning_of(data->channels.names[k]);
        const double deviation = (data->range.max[k] - data->range.min[k]) * sqrt((double)variances[k]);
        for (int i = 0; i < CS_COUNT(USUAL); i++) {
            const cs_meaning usual = cs_meaning_of(USUAL[i].name);
            if (cs_same_meaning(&meaning, &usual) &&
                !(fabs(log(deviation / USUAL[i].deviation)) < log(FARTHEST_FACTOR)))
                return cs_fail(
                    error,
                    "the statistics in %s do not fit these weights: with them %s would have varied by "
                    "%.2g %s in training, and it really varies by about %g; use the %s that the "
                    "weights were trained with, in those units",
                    CONFIG, data->channels.names[k], deviation, data->units[k], USUAL[i].deviation, CONFIG);
        }
    }
    return true;
}

static bool check_counts(const cs_state_dict *dict, const cs_climatenet_config *config, cs_error *error) {
    const cs_torch_tensor *first = cs_state_dict_find(dict, "level1_0.conv.weight");
    const cs_torch_tensor *last = cs_state_dict_find(dict, "classifier.0.conv.weight");
    return !first || !last ||
           (first->shape[1] == config->data.channels.count && last->shape[0] == config->labels) ||
           cs_fail(error,
                   "it has %lld inputs and %lld classes, but %s names %d fields and %d labels; use the one "
                   "that came with the weights",
                   (long long)first->shape[1], (long long)last->shape[0], CONFIG, config->data.channels.count,
                   config->labels);
}

static bool read_weights(cs_model *model, const cs_climatenet_config *config, const char *path,
                         cs_error *error) {
    cs_network *network = &model->info.network;
    *network = cs_preset_of(cs_network_kind("cgnet"), 0).network;
    network->channels = config->data.channels.count;
    network->classes = config->labels;
    cs_state_dict dict;
    if (cs_state_dict_read(&dict, path, error) && check_counts(&dict, config, error) &&
        cs_network_define(&model->definition, network, error))
        model->parameters = cs_torch_parameters(&dict, &model->definition, "ClimateNet's CGNet", error);
    cs_state_dict_free(&dict);
    return model->parameters != NULL;
}

static void describe(cs_model_info *info, const cs_climatenet_config *config) {
    info->data = config->data;
    info->height = HEIGHT;
    info->width = WIDTH;
    info->data.lat_spacing = 180.0 / (HEIGHT - 1);
    info->data.lon_spacing = 360.0 / WIDTH;
    snprintf(info->origin, sizeof info->origin, "a ClimateNet folder");
}

static bool in_file(const char *name, bool ok, cs_error *error) {
    if (!ok)
        cs_error_prefix(error, "%s", name);
    return ok;
}

static bool read_folder(cs_model *model, const char *path, cs_error *error) {
    char *folder = cs_is_folder(path) ? cs_copy_text(path) : cs_path_folder(path);
    char *weights = cs_path_join(folder, WEIGHTS), *settings = cs_path_join(folder, CONFIG);
    cs_climatenet_config *config = cs_alloc(1, sizeof *config);
    bool ok = (cs_is_file(weights) ||
               cs_fail(error,
                       "this folder has no %s, so it is no ClimateNet model; name a model file, such as "
                       "best.h5 or model.h5",
                       WEIGHTS)) &&
              in_file(CONFIG, cs_climatenet_config_read(config, settings, error), error) &&
              in_file(WEIGHTS, read_weights(model, config, weights, error), error);
    if (ok)
        describe(&model->info, config);
    ok = ok && check_statistics(model, error) && cs_model_renumber_classes(model, config->class_of, error);
    free(config);
    free(settings);
    free(weights);
    free(folder);
    return ok;
}

const cs_importer cs_climatenet_importer = {.recognises = recognises, .read = read_folder};
