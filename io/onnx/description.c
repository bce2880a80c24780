#include "io/onnx/description.h"

#include "core/base/memory.h"
#include "core/base/numeric.h"
#include "io/output/classes.h"

#include <ctype.h>
#include <jansson.h>
#include <math.h>
#include <string.h>

enum { MOST_ENTRIES = 8, LONGEST_VALUE = 1 << 17 };

typedef char short_text[CS_CHANNEL_NAME_SIZE];

static const char *const NORMALISATIONS[] = {"min-max", "standard"};

// JSON and ONNX take only UTF-8. Units from an old file may be Latin-1.
static json_t *text_of(const char *text) {
    char plain[CS_MODEL_ORIGIN_SIZE] = "";
    for (size_t i = 0; text[i] && i + 1 < sizeof plain; i++)
        plain[i] = (unsigned char)text[i] < 128 ? text[i] : '?';
    json_t *value = json_string(text);
    return value ? value : json_string(plain);
}

static json_t *list_of(const short_text *texts, int count) {
    json_t *list = json_array();
    for (int i = 0; i < count; i++)
        json_array_append_new(list, text_of(texts[i]));
    return list;
}

static json_t *class_names(int classes) {
    json_t *list = json_array();
    for (int class_id = 0; class_id < classes; class_id++)
        json_array_append_new(list, json_string(cs_class_name(class_id)));
    return list;
}

static void add_entry(Onnx__Model *file, const char *key, json_t *value, cs_onnx_pool *pool) {
    Onnx__Entry *entry = file->metadata[file->n_metadata++] = cs_onnx_take(pool, 1, sizeof *entry);
    onnx__entry__init(entry);
    entry->key = (char *)key;
    entry->value = cs_onnx_keep(pool, cs_adopt(json_dumps(value, JSON_ENCODE_ANY)));
    json_decref(value);
}

void cs_onnx_write_description(const cs_model_info *info, Onnx__Model *file, cs_onnx_pool *pool) {
    const cs_data_profile *data = &info->data;
    file->metadata = cs_onnx_take(pool, MOST_ENTRIES, sizeof(Onnx__Entry *));
    if (cs_channels_are_named(&data->channels)) {
        add_entry(file, "channels", list_of(data->channels.names, data->channels.count), pool);
        add_entry(file, "units", list_of(data->units, data->channels.count), pool);
    }
    add_entry(file, "classes", class_names(info->network.classes), pool);
    add_entry(file, "grid_spacing", json_pack("[ff]", data->lat_spacing, data->lon_spacing), pool);
    add_entry(file, "grid", json_pack("[ii]", info->height, info->width), pool);
    add_entry(file, "normalization", json_string(NORMALISATIONS[data->range.standard]), pool);
    if (info->origin[0])
        add_entry(file, "origin", text_of(info->origin), pool);
}

static bool copy_printable(const json_t *value, char *text, size_t size) {
    const char *given = json_string_value(value);
    if (!given || strlen(given) >= size)
        return false;
    memcpy(text, given, strlen(given) + 1);
    while (*given && !iscntrl((unsigned char)*given))
        given++;
    return !*given;
}

static bool read_texts(const json_t *list, int count, short_text *texts) {
    bool ok = json_array_size(list) == (size_t)count;
    for (int i = 0; ok && i < count; i++)
        ok = copy_printable(json_array_get(list, i), texts[i], sizeof texts[i]);
    return ok;
}

static bool read_channels(json_t *value, cs_model_info *info) {
    cs_channels *channels = &info->data.channels;
    bool ok = read_texts(value, channels->count, channels->names);
    for (int i = 0; ok && i < channels->count; i++) {
        ok = channels->names[i][0];
        snprintf(info->data.units[i], sizeof(short_text), "%s", cs_units_of(channels->names[i]));
    }
    return ok;
}

static bool read_units(json_t *value, cs_model_info *info) {
    return read_texts(value, info->data.channels.count, info->data.units);
}

static bool read_classes(json_t *value, cs_model_info *info) {
    json_t *usual = class_names(info->network.classes);
    const bool same = json_equal(value, usual);
    json_decref(usual);
    return same;
}

static bool read_spacing(json_t *value, cs_model_info *info) {
    cs_data_profile *data = &info->data;
    return json_unpack(value, "[FF!]", &data->lat_spacing, &data->lon_spacing) == 0 &&
           fmin(data->lat_spacing, data->lon_spacing) >= 0 &&
           fmax(data->lat_spacing, data->lon_spacing) <= 360;
}

static bool read_grid(json_t *value, cs_model_info *info) {
    return json_unpack(value, "[ii!]", &info->height, &info->width) == 0 &&
           CS_MIN(info->height, info->width) >= 0 && CS_MAX(info->height, info->width) <= CS_MAX_GRID_SIDE;
}

static bool read_normalisation(json_t *value, cs_model_info *info) {
    const char *kind = json_is_string(value) ? json_string_value(value) : "";
    info->data.range.standard = strcmp(kind, NORMALISATIONS[true]) == 0;
    return info->data.range.standard || strcmp(kind, NORMALISATIONS[false]) == 0;
}

static bool read_origin(json_t *value, cs_model_info *info) {
    return copy_printable(value, info->origin, sizeof info->origin);
}

static const struct {
    const char *key;
    bool (*read)(json_t *value, cs_model_info *info);
    const char *form;
} ENTRIES[] = {
    {"channels", read_channels, "a name for each input, as in [\"TMQ\", \"U850\"]"},
    {"units", read_units, "a text for each input, as in [\"kg/m2\", \"m/s\"]"},
    {"classes", read_classes,
     "[\"background\", \"TC\", \"AR\"], or as many of them as it has, in that order"},
    {"grid_spacing", read_spacing, "degrees of latitude and longitude, as in [0.25, 0.25]"},
    {"grid", read_grid, "rows and columns, as in [768, 1152]"},
    {"normalization", read_normalisation, "\"min-max\" or \"standard\""},
    {"origin", read_origin, "a short line in quotes"},
};

static bool read_entries(const Onnx__Model *file, cs_model_info *info, cs_error *error) {
    for (int known = 0; known < CS_COUNT(ENTRIES); known++) {
        const char *text = NULL;
        for (size_t i = 0; i < file->n_metadata; i++)
            text = strcmp(file->metadata[i]->key, ENTRIES[known].key) == 0 ? file->metadata[i]->value : text;
        json_t *value =
            text && strlen(text) <= LONGEST_VALUE ? json_loads(text, JSON_DECODE_ANY, NULL) : NULL;
        const bool ok = !text || (value && ENTRIES[known].read(value, info));
        json_decref(value);
        if (!ok)
            return cs_fail(error, "its metadata \"%s\" must be JSON: %s; correct or remove it",
                           ENTRIES[known].key, ENTRIES[known].form);
    }
    return true;
}

bool cs_onnx_read_description(const Onnx__Model *file, const double *shift, const double *span,
                              cs_model_info *info, cs_error *error) {
    cs_data_profile *data = &info->data;
    data->channels.count = data->range.channels = info->network.channels;
    data->range.standard = true;
    for (int channel = 0; channel < data->channels.count; channel++) {
        const bool ignored = isinf(span[channel]);
        const float min = data->range.min[channel] = (float)shift[channel];
        const float max = data->range.max[channel] = ignored ? min : (float)(shift[channel] + span[channel]);
        if (!isfinite(min) || !isfinite(max) || (!ignored && max <= min))
            return cs_fail(
                error, "it normalises input %d by a shift of %g and a scale of %g, which float32 cannot hold",
                channel + 1, shift[channel], span[channel]);
    }
    snprintf(info->origin, sizeof info->origin, "an ONNX file from %.60s %.60s",
             file->producer_name[0] ? file->producer_name : "elsewhere", file->producer_version);
    for (char *letter = info->origin; *letter; letter++)
        *letter = isprint((unsigned char)*letter) ? *letter : '?';
    return read_entries(file, info, error);
}
