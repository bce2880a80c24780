#include "io/model/metadata.h"

#include "core/base/names.h"
#include "core/base/numeric.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static const char FORMAT[] = "climseg-model";
static const char NAMED_FOLDERS[] = "folders";

static const char *const RANGE_KINDS[] = {"min-max", "standard", NULL};

static bool write_ints(hid_t file, const char *name, int count, const int *values) {
    return cs_hdf5_write_attribute(file, ".", name, H5T_NATIVE_INT, count, values);
}

static bool write_int(hid_t file, const char *name, int64_t value) {
    return cs_hdf5_write_attribute(file, ".", name, H5T_NATIVE_INT64, 1, &value);
}

static bool write_sizes(hid_t file, const cs_network *network) {
    return write_int(file, "stem", network->stem) && write_int(file, "growth", network->growth) &&
           write_int(file, "filter_size", network->filter_size) &&
           write_ints(file, "blocks", network->levels, network->blocks) &&
           write_int(file, "batchnorm", network->batchnorm) &&
           write_int(file, "periodic", network->periodic) &&
           cs_hdf5_write_attribute(file, ".", "dropout", H5T_NATIVE_DOUBLE, 1, &network->dropout);
}

static bool write_network(hid_t file, const cs_network *network) {
    const bool named = network->kind != CS_NONE;
    return cs_hdf5_write_text_attribute(file, ".", "network", cs_network_name(network)) &&
           write_int(file, "input_channels", network->channels) &&
           write_int(file, "classes", network->classes) && (!named || write_sizes(file, network));
}

static bool write_data(hid_t file, const cs_data_profile *data) {
    int64_t count = data->channels.count;
    double spacing[2] = {data->lat_spacing, data->lon_spacing};
    return cs_hdf5_write_texts(file, "/channels/names", count, sizeof data->channels.names[0],
                               (const char *)data->channels.names) &&
           cs_hdf5_write_texts(file, "/channels/units", count, sizeof data->units[0],
                               (const char *)data->units) &&
           cs_hdf5_write(file, "/normalization/min", H5T_NATIVE_FLOAT, 1, &count, data->range.min) &&
           cs_hdf5_write(file, "/normalization/max", H5T_NATIVE_FLOAT, 1, &count, data->range.max) &&
           cs_hdf5_write_text_attribute(file, "/normalization", "kind", RANGE_KINDS[data->range.standard]) &&
           cs_hdf5_write_attribute(file, ".", "grid_spacing", H5T_NATIVE_DOUBLE, 2, spacing);
}

bool cs_metadata_write(hid_t file, const cs_model_info *info) {
    const char *split = info->split.folders ? NAMED_FOLDERS : cs_split_mode_names[info->split.mode];
    return cs_hdf5_write_text_attribute(file, ".", "format", FORMAT) &&
           write_int(file, "format_version", CS_MODEL_VERSION) && write_network(file, &info->network) &&
           write_data(file, &info->data) && write_ints(file, "grid", 2, (int[]){info->height, info->width}) &&
           write_int(file, "label_id", info->label_id) &&
           cs_hdf5_write_text_attribute(file, ".", "split", split) &&
           write_int(file, "split_max_files", info->split.max_files) &&
           write_int(file, "split_samples", info->split.samples) && write_int(file, "steps", info->steps) &&
           write_int(file, "epochs", info->epochs) &&
           (!info->origin[0] || cs_hdf5_write_text_attribute(file, ".", "origin", info->origin));
}

static bool unusable(const char *what, cs_error *error) {
    return cs_fail(error, "its %s is missing or out of range; use a model as climseg-train wrote it", what);
}

static bool bad_attribute(const char *name, cs_error *error) {
    char what[64];
    snprintf(what, sizeof what, "attribute %s", name);
    return unusable(what, error);
}

// Reads `least` to `most` numbers from 0 to `limit` and returns how many, or 0. Doubles hold every stored
// type, so a fraction or a NaN is seen, not converted away.
static int read_numbers(hid_t file, const char *name, int least, int most, double limit, bool whole,
                        double *values, cs_error *error) {
    int count = cs_hdf5_read_attribute(file, ".", name, H5T_NATIVE_DOUBLE, most, values);
    bool ok = count >= least;
    for (int i = 0; ok && i < count; i++)
        ok = values[i] >= 0 && values[i] <= limit && (!whole || values[i] == floor(values[i]));
    return ok ? count : bad_attribute(name, error);
}

static bool read_count(hid_t file, const char *name, int64_t *value, cs_error *error) {
    double number;
    if (!read_numbers(file, name, 1, 1, 0x1p53, true, &number, error))
        return false;
    *value = (int64_t)number;
    return true;
}

static bool read_int(hid_t file, const char *name, int limit, int *value, cs_error *error) {
    double number;
    if (!read_numbers(file, name, 1, 1, limit, true, &number, error))
        return false;
    *value = (int)number;
    return true;
}

static bool read_flag(hid_t file, const char *name, bool *flag, cs_error *error) {
    int value = 0;
    bool ok = read_int(file, name, 1, &value, error);
    *flag = value;
    return ok;
}

// The index of the attribute's text among `choices`, or -1.
static int read_choice(hid_t file, const char *name, const char *const *choices) {
    char *text = cs_hdf5_read_text_attribute(file, ".", name);
    int index = -1;
    for (int i = 0; text && choices[i]; i++)
        if (cs_same_name(text, choices[i]))
            index = i;
    free(text);
    return index;
}

static bool read_format(hid_t file, int *version, cs_error *error) {
    if (read_choice(file, "format", (const char *const[]){FORMAT, NULL}) < 0)
        return cs_fail(error, "it is not a climseg model; name a model.h5, a best.h5 or a checkpoint");
    return read_int(file, "format_version", INT32_MAX, version, error) &&
           ((*version >= 1 && *version <= CS_MODEL_VERSION) ||
            cs_fail(error, "it has format version %d, but this climseg reads 1 to %d; use a newer climseg",
                    *version, CS_MODEL_VERSION));
}

static bool read_sizes(hid_t file, cs_network *network, cs_error *error) {
    double blocks[CS_MAX_LEVELS];
    network->levels =
        read_numbers(file, "blocks", 1, CS_MAX_LEVELS, CS_MAX_BLOCK_LAYERS, true, blocks, error);
    for (int level = 0; level < network->levels; level++)
        network->blocks[level] = (int)blocks[level];
    bool ok = network->levels > 0 && read_int(file, "stem", CS_MAX_WIDTH, &network->stem, error) &&
              read_int(file, "growth", CS_MAX_WIDTH, &network->growth, error) &&
              read_int(file, "filter_size", CS_MAX_FILTER_SIZE, &network->filter_size, error) &&
              read_flag(file, "batchnorm", &network->batchnorm, error) &&
              read_flag(file, "periodic", &network->periodic, error) &&
              read_numbers(file, "dropout", 1, 1, 1, false, &network->dropout, error);
    if (ok && !cs_network_check(network, error)) {
        cs_error_prefix(error, "its network cannot be built");
        error->status = CS_EXIT_FAILED;
        return false;
    }
    return ok;
}

// Version 1 has no graph, so only a kind that can be built from its sizes will do.
static bool read_network(hid_t file, int version, cs_network *network, cs_error *error) {
    network->kind = read_choice(file, "network", cs_network_names);
    if (network->kind == (int)CS_CUSTOM_NETWORK)
        network->kind = CS_NONE;
    if (network->kind < 0 && version == 1)
        return bad_attribute("network", error);
    return read_int(file, "input_channels", CS_MAX_CHANNELS, &network->channels, error) &&
           read_int(file, "classes", CS_MAX_CLASSES, &network->classes, error) &&
           (network->kind < 0 || read_sizes(file, network, error));
}

static bool printable(const char *text) {
    while (*text && !iscntrl((unsigned char)*text))
        text++;
    return !*text;
}

static bool read_channels(hid_t file, int count, cs_data_profile *data, cs_error *error) {
    data->channels.count = count;
    bool named = cs_hdf5_read_texts(file, "/channels/names", count, sizeof data->channels.names[0],
                                    (char *)data->channels.names);
    bool has_units =
        cs_hdf5_read_texts(file, "/channels/units", count, sizeof data->units[0], (char *)data->units);
    for (int channel = 0; channel < count; channel++) {
        named = named && data->channels.names[channel][0] && printable(data->channels.names[channel]);
        has_units = has_units && printable(data->units[channel]);
    }
    if (!named || !has_units)
        return unusable(named ? "/channels/units" : "/channels/names", error);
    return true;
}

static bool read_range(hid_t file, int count, cs_normalization *range, cs_error *error) {
    range->channels = count;
    char *kind = cs_hdf5_read_text_attribute(file, "/normalization", "kind");
    range->standard = kind && strcmp(kind, RANGE_KINDS[true]) == 0;
    free(kind);
    bool ok = cs_hdf5_read(file, "/normalization/min", H5T_NATIVE_FLOAT, count, range->min) &&
              cs_hdf5_read(file, "/normalization/max", H5T_NATIVE_FLOAT, count, range->max);
    for (int channel = 0; ok && channel < count; channel++) {
        float min = range->min[channel], max = range->max[channel];
        bool empty = min == INFINITY && max == -INFINITY;
        ok = empty || (isfinite(min) && isfinite(max) && min <= max);
    }
    return ok || unusable("/normalization", error);
}

static bool read_grid(hid_t file, cs_model_info *info, cs_error *error) {
    double size[2], spacing[2];
    if (!read_numbers(file, "grid", 2, 2, CS_MAX_GRID_SIDE, true, size, error) ||
        !read_numbers(file, "grid_spacing", 2, 2, 360, false, spacing, error))
        return false;
    info->height = (int)size[0];
    info->width = (int)size[1];
    info->data.lat_spacing = spacing[0];
    info->data.lon_spacing = spacing[1];
    return true;
}

static bool read_split(hid_t file, cs_model_split *split, cs_error *error) {
    int mode = read_choice(file, "split", cs_split_mode_names);
    split->folders = read_choice(file, "split", (const char *const[]){NAMED_FOLDERS, NULL}) == 0;
    if (mode < 0 && !split->folders)
        return bad_attribute("split", error);
    split->mode = (cs_split_mode)CS_MAX(mode, 0);
    return read_count(file, "split_max_files", &split->max_files, error) &&
           read_count(file, "split_samples", &split->samples, error);
}

static bool read_origin(hid_t file, cs_model_info *info, cs_error *error) {
    char *text = cs_hdf5_read_text_attribute(file, ".", "origin");
    snprintf(info->origin, sizeof info->origin, "%s", text ? text : "");
    free(text);
    return printable(info->origin) || bad_attribute("origin", error);
}

int cs_metadata_read(hid_t file, cs_model_info *info, cs_error *error) {
    memset(info, 0, sizeof *info);
    int version = 0;
    const bool ok =
        read_format(file, &version, error) && read_network(file, version, &info->network, error) &&
        read_channels(file, info->network.channels, &info->data, error) &&
        read_range(file, info->network.channels, &info->data.range, error) && read_grid(file, info, error) &&
        read_int(file, "label_id", INT32_MAX, &info->label_id, error) &&
        read_split(file, &info->split, error) && read_count(file, "steps", &info->steps, error) &&
        read_count(file, "epochs", &info->epochs, error) && read_origin(file, info, error);
    return ok ? version : 0;
}
