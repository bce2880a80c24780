#include "data-tools/writer.h"

#include "core/base/memory.h"
#include "core/net/precision.h"
#include "io/layout/source.h"

#include <stdlib.h>
#include <string.h>

const char *const cs_layout_names[] = {"single", "pair", "deepcam", "merged", "netcdf", NULL};
const char *const cs_stored_type_names[] = {"float32", "float16", NULL};

enum { SAMPLE_FORMAT_VERSION = 1 };

static int64_t count_pixels(const cs_sample_format *format) {
    return (int64_t)format->grid->height * format->grid->width;
}

bool cs_sample_values_create(const cs_sample_format *format, const cs_world *world, cs_sample_values *values,
                             cs_error *error) {
    size_t pixels = (size_t)count_pixels(format), floats = pixels * format->channels.count;
    *values = (cs_sample_values){0};
    if (!cs_memory_fits(4.0 * (double)(floats * sizeof(float) + pixels), world->node_size, "writing a sample",
                        "use a smaller --grid, or fewer ranks a node", error))
        return false;
    values->fields = cs_alloc(floats, sizeof(float));
    values->labels = cs_alloc(pixels, 1);
    return true;
}

void cs_sample_values_free(cs_sample_values *values) {
    free(values->fields);
    free(values->labels);
    *values = (cs_sample_values){0};
}

char *cs_sample_file_stem(cs_time time, int run) {
    cs_date date = cs_time_date(time);
    char *stem =
        cs_format("data-%04d-%02d-%02d-%02d-%d", date.year, date.month, date.day, date.hour / 3, run);
    if (date.hour % 3 || date.minute || date.second)
        cs_append(&stem, "_%02d%02d%02d", date.hour, date.minute, date.second);
    return stem;
}

static uint16_t float16_bits(float value) {
    float size = fabsf(cs_round_to(CS_FLOAT16, value));
    uint32_t bits;
    memcpy(&bits, &size, sizeof bits);
    uint32_t magnitude = isnan(value)      ? 0x7e00
                         : size < 0x1p-14F ? (uint32_t)(size * 0x1p24F)
                                           : (bits - (112U << 23)) >> 13;
    return (uint16_t)(magnitude | (signbit(value) ? 0x8000 : 0));
}

static void choose_packing(const cs_moments *moments, float packing[2]) {
    double largest = fmax(fabs(moments->min), fabs(moments->max)),
           half_range = (moments->max - moments->min) / 2;
    bool suits = largest == 0 || (largest > 0.01 && largest < 60000 && largest < 4 * half_range);
    packing[0] = suits || (float)half_range == 0 ? 1 : (float)half_range;
    packing[1] = suits ? 0 : (float)(moments->min + half_range);
}

void cs_store_sample(const cs_sample_format *format, const float *fields, cs_stored_sample *stored) {
    int64_t pixels = count_pixels(format);
    bool half = format->type == CS_STORE_FLOAT16;
    stored->halves = half ? cs_alloc((size_t)(pixels * format->channels.count), sizeof(uint16_t)) : NULL;
    stored->data = half ? (const void *)stored->halves : fields;
    for (int channel = 0; channel < format->channels.count; channel++, fields += pixels) {
        cs_moments moments = cs_moments_of(fields, pixels);
        cs_moments_row(&moments, stored->statistics[channel]);
        float *packing = stored->packing[channel];
        choose_packing(&moments, packing);
        for (int64_t i = 0; half && i < pixels; i++)
            stored->halves[channel * pixels + i] = float16_bits((fields[i] - packing[1]) / packing[0]);
    }
}

hid_t cs_stored_hdf5_type(const cs_sample_format *format) {
    if (format->type == CS_STORE_FLOAT32)
        return H5Tcopy(H5T_NATIVE_FLOAT);
    hid_t type = cs_hdf5_float16_type();
    H5Tset_order(type, H5Tget_order(H5T_NATIVE_FLOAT));
    return type;
}

static bool write_channels(hid_t file, const cs_sample_format *format) {
    int64_t count = format->channels.count;
    int indices[CS_MAX_CHANNELS];
    bool all_cam5 = true;
    for (int k = 0; k < count; k++)
        all_cam5 &= (indices[k] = cs_cam5_index(format->channels.names[k])) >= 0;
    return (!all_cam5 || cs_hdf5_write(file, "/climate/channels", H5T_NATIVE_INT, 1, &count, indices)) &&
           cs_hdf5_write_texts(file, "/climate/channel_names", count, CS_CHANNEL_NAME_SIZE,
                               *format->channels.names) &&
           cs_hdf5_write_texts(file, "/climate/channel_units", count, CS_CHANNEL_NAME_SIZE, *format->units);
}

static bool write_origin(hid_t file, const cs_sample_format *format) {
    return cs_hdf5_write_text_attribute(file, "/climate", "recipe", format->recipe) &&
           (!format->input_folder ||
            cs_hdf5_write_text_attribute(file, "/climate", "input_folder", format->input_folder));
}

bool cs_write_description(hid_t file, const cs_sample_format *format, const double *seconds, int64_t count,
                          cs_calendar calendar) {
    const cs_grid *grid = format->grid;
    bool ok =
        write_channels(file, format) &&
        cs_hdf5_write_attribute(file, "/climate", "format_version", H5T_NATIVE_INT, 1,
                                &(int){SAMPLE_FORMAT_VERSION}) &&
        cs_hdf5_write(file, "/climate/lat", H5T_NATIVE_DOUBLE, 1, &(int64_t){grid->height}, grid->lat) &&
        cs_hdf5_write(file, "/climate/lon", H5T_NATIVE_DOUBLE, 1, &(int64_t){grid->width}, grid->lon);
    if (ok && calendar != CS_NO_TIME)
        ok = cs_hdf5_write(file, "/climate/time", H5T_NATIVE_DOUBLE, 1, &count, seconds) &&
             cs_hdf5_write_text_attribute(file, "/climate/time", "units", CS_TIME_UNITS) &&
             cs_hdf5_write_text_attribute(file, "/climate/time", "calendar", cs_calendar_name(calendar));
    if (ok && format->label_origin && cs_hdf5_exists(file, "/climate/labels"))
        ok = cs_hdf5_write_text_attribute(file, "/climate/labels", "source", format->label_origin);
    return ok && write_origin(file, format);
}

static bool write_labels(hid_t file, const char *name, const cs_sample_format *format,
                         const uint8_t *labels) {
    return !labels || cs_hdf5_write(file, name, H5T_NATIVE_UINT8, 2,
                                    (int64_t[]){format->grid->height, format->grid->width}, labels);
}

static bool fill_single(hid_t file, const cs_sample_format *format, const cs_sample_values *values,
                        const cs_stored_sample *stored) {
    int64_t channels = format->channels.count;
    hid_t type = cs_stored_hdf5_type(format);
    bool ok =
        cs_hdf5_write(file, "/climate/data", type, 3,
                      (int64_t[]){channels, format->grid->height, format->grid->width}, stored->data) &&
        write_labels(file, "/climate/labels", format, values->labels) &&
        cs_hdf5_write(file, "/climate/stats", H5T_NATIVE_DOUBLE, 2,
                      (int64_t[]){channels, CS_STATISTICS_COLUMNS}, stored->statistics) &&
        (!stored->halves || cs_hdf5_write(file, "/climate/packing", H5T_NATIVE_FLOAT, 2,
                                          (int64_t[]){channels, 2}, stored->packing)) &&
        cs_write_description(file, format, &(double){(double)values->time.seconds}, 1, values->time.calendar);
    cs_hdf5_close(type);
    return ok;
}

static bool fill_channels_last(hid_t file, cs_layout layout, const cs_sample_format *format,
                               const cs_sample_values *values, const cs_stored_sample *stored) {
    int64_t channels = format->channels.count, pixels = count_pixels(format);
    float *interleaved = cs_alloc((size_t)(channels * pixels), sizeof *interleaved);
    for (int64_t i = 0; i < pixels; i++)
        for (int k = 0; k < channels; k++)
            interleaved[i * channels + k] = values->fields[k * pixels + i];
    bool ok = cs_hdf5_write(file, "/climate/data", H5T_NATIVE_FLOAT, 3,
                            (int64_t[]){format->grid->height, format->grid->width, channels}, interleaved);
    free(interleaved);
    ok = ok && write_origin(file, format);
    if (layout == CS_LAYOUT_DEEPCAM)
        return ok && write_labels(file, "/climate/labels_0", format, values->labels) &&
               write_labels(file, "/climate/labels_1", format, values->labels);
    double columns[CS_STATISTICS_COLUMNS * CS_MAX_CHANNELS];
    for (int entry = 0; entry < CS_STATISTICS_COLUMNS; entry++)
        for (int k = 0; k < channels; k++)
            columns[entry * channels + k] = stored->statistics[k][entry];
    return ok && cs_hdf5_write(file, "/climate/data_stats", H5T_NATIVE_DOUBLE, 2,
                               (int64_t[]){CS_STATISTICS_COLUMNS, channels}, columns);
}

static bool save(hid_t file, bool filled, const char *path, cs_error *error) {
    return cs_hdf5_save(
        file, filled || cs_fail(error, "cannot write %s: HDF5 could not build it; ask for more memory", path),
        path, error);
}

static bool write_companion(const char *data_path, const cs_sample_format *format, const uint8_t *labels,
                            cs_error *error) {
    char *path = cs_labels_companion(data_path);
    hid_t file = cs_hdf5_create_in_memory(error);
    bool ok = file >= 0 &&
              save(file, write_labels(file, "/climate/labels", format, labels) && write_origin(file, format),
                   path, error);
    free(path);
    return ok;
}

bool cs_write_hdf5_sample(const char *path, cs_layout layout, const cs_sample_format *format,
                          const cs_sample_values *values, cs_error *error) {
    cs_stored_sample stored;
    cs_store_sample(format, values->fields, &stored);
    cs_hdf5_lock();
    hid_t file = cs_hdf5_create_in_memory(error);
    bool ok = file >= 0 &&
              save(file,
                   layout == CS_LAYOUT_SINGLE ? fill_single(file, format, values, &stored)
                                              : fill_channels_last(file, layout, format, values, &stored),
                   path, error);
    ok = ok && (layout != CS_LAYOUT_PAIR || write_companion(path, format, values->labels, error));
    cs_hdf5_unlock();
    free(stored.halves);
    return ok;
}
