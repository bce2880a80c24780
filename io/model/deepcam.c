// A checkpoint of MLPerf DeepCAM: the weights of its DeepLabv3+. It holds no statistics, so those come from
// the data set's stats.h5, beside it.
#include "io/file/files.h"
#include "io/model/importer.h"
#include "io/model/model.h"
#include "io/sample/statistics_file.h"
#include "io/torch/weights.h"

#include <stdlib.h>

enum { HEIGHT = 768, WIDTH = 1152 }; // from pole to pole, and round the globe

// Both filters have the count in their second dimension, since the last is a transposed one.
static bool read_count(const cs_state_dict *dict, const char *name, const char *what, int least, int most,
                       int *count, cs_error *error) {
    const cs_torch_tensor *filter = cs_state_dict_find(dict, name);
    if (!filter || filter->rank != 4)
        return cs_fail(error,
                       "it is a PyTorch file, but has no filter %s, so it is no DeepCAM checkpoint; for "
                       "ClimateNet's CGNet name a folder with weights.pth and config.json, and export other "
                       "networks as ONNX",
                       name);
    *count = (int)CS_MIN(filter->shape[1], INT32_MAX);
    return (*count >= least && *count <= most) ||
           cs_fail(error, "it has %d %s, but climseg takes from %d to %d; use other weights", *count, what,
                   least, most);
}

static bool read_network(const cs_state_dict *dict, cs_network *network, cs_error *error) {
    *network = cs_preset_of(cs_network_kind("deeplab"), 0).network;
    return read_count(dict, "xception_features.conv1.weight", "inputs", 1, CS_MAX_CHANNELS,
                      &network->channels, error) &&
           read_count(dict, "upsample.last_deconv.0.weight", "classes", 2, CS_MAX_CLASSES, &network->classes,
                      error);
}

static bool read_statistics(cs_data_profile *data, int inputs, const char *checkpoint, cs_error *error) {
    char *folder = cs_path_folder(checkpoint), *path = cs_path_join(folder, CS_STATISTICS_NAME);
    const bool ok =
        (cs_is_file(path) ||
         cs_fail(
             error,
             "a DeepCAM checkpoint does not say how its inputs were normalised, and there is no %s; copy or "
             "link the " CS_STATISTICS_NAME " of its training data there",
             path)) &&
        cs_statistics_read_all(path, &data->channels, &data->range, error) &&
        (data->channels.count == inputs ||
         cs_fail(
             error,
             "it has %d inputs, but %s has %d channels; write one of just its inputs, in their order, with "
             "climseg-data stats --channels",
             inputs, path, data->channels.count));
    free(path);
    free(folder);
    return ok;
}

static void describe(cs_model_info *info) {
    cs_data_profile *data = &info->data;
    for (int k = 0; k < data->channels.count; k++)
        snprintf(data->units[k], sizeof data->units[k], "%s", cs_units_of(data->channels.names[k]));
    info->height = HEIGHT;
    info->width = WIDTH;
    data->lat_spacing = 180.0 / (HEIGHT - 1);
    data->lon_spacing = 360.0 / WIDTH;
    snprintf(info->origin, sizeof info->origin,
             "a DeepCAM checkpoint, with the " CS_STATISTICS_NAME " beside it");
}

static bool read_checkpoint(cs_model *model, const char *path, cs_error *error) {
    cs_model_info *info = &model->info;
    cs_state_dict dict;
    if (cs_state_dict_read(&dict, path, error) && read_network(&dict, &info->network, error) &&
        read_statistics(&info->data, info->network.channels, path, error) &&
        cs_network_define(&model->definition, &info->network, error))
        model->parameters = cs_torch_parameters(&dict, &model->definition, "DeepCAM's DeepLabv3+", error);
    cs_state_dict_free(&dict);
    if (model->parameters)
        describe(info);
    return model->parameters != NULL;
}

const cs_importer cs_deepcam_importer = {.recognises = cs_is_torch_file, .read = read_checkpoint};
