#include "io/layout/hdf5_layouts.h"

#include "core/base/memory.h"
#include "core/base/numeric.h"
#include "io/field/vocabulary.h"
#include "io/file/files.h"
#include "io/format/hdf5_array.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

typedef char name_cell[CS_CHANNEL_NAME_SIZE];

typedef struct {
    cs_source *source;
    const char *path;
    hid_t file;
    cs_array *data;
    cs_array *labels[CS_MAX_LABEL_SETS]; // several only in DeepCAM's layout
    int label_arrays;
    bool merged;
    int channel_axis, lat_axis, lon_axis;
    name_cell *names, *units; // of the stored channels
    bool named;               // by the file itself
} layout;

enum { SHAPE_TEXT = 200 };

static char *shape_text(const cs_array *array, char text[SHAPE_TEXT]) {
    int length = snprintf(text, SHAPE_TEXT, "(");
    for (int axis = 0; axis < array->rank; axis++)
        length += snprintf(text + length, SHAPE_TEXT - length, "%s%lld", axis ? ", " : "",
                           (long long)array->shape[axis]);
    snprintf(text + length, SHAPE_TEXT - length, ")");
    return text;
}

// Also where the link leads nowhere, which must not pass for absent labels.
static bool has_link(const layout *self, const char *name) {
    return H5Lexists(self->file, name, H5P_DEFAULT) > 0;
}

static bool add_labels(layout *self, const cs_store *store, const char *name, cs_error *error) {
    cs_array *array = self->labels[self->label_arrays++] = cs_source_new_array(self->source);
    return cs_array_open_hdf5(array, store, name, error);
}

static bool open_companion(layout *self, cs_error *error) {
    char *path = cs_labels_companion(self->path);
    cs_store *store = &self->source->label_store;
    bool ok = true;
    if (path && cs_is_file(path)) {
        self->source->layout = "HDF5 pair";
        ok = cs_store_open(store, path, error) && (store->hdf5 = cs_hdf5_open(path, error)) >= 0 &&
             add_labels(self, store, "/climate/labels", error);
    }
    free(path);
    return ok;
}

static bool open_labels(layout *self, cs_error *error) {
    cs_source *source = self->source;
    source->layout = self->merged ? "HDF5 merged" : "HDF5 single";
    if (has_link(self, "/climate/labels"))
        return add_labels(self, &source->store, "/climate/labels", error);
    while (self->label_arrays < CS_MAX_LABEL_SETS) {
        char name[32];
        snprintf(name, sizeof name, "/climate/labels_%d", self->label_arrays);
        if (!has_link(self, name))
            break;
        source->layout = "HDF5 DeepCAM";
        if (!add_labels(self, &source->store, name, error))
            return false;
    }
    return self->label_arrays > 0 || open_companion(self, error);
}

static void set_channel_axis(layout *self, int axis) {
    self->channel_axis = axis;
    self->lat_axis = self->merged + (axis == self->merged);
    self->lon_axis = self->merged + (axis == self->merged + 2 ? 1 : 2);
}

static bool labels_fit(const layout *self, const cs_array *labels) {
    const int64_t *shape = self->data->shape;
    int rank = labels->rank, least = 2 + self->merged;
    return (rank == least || (rank == least + 1 && self->label_arrays == 1)) &&
           (!self->merged || labels->shape[0] == shape[0]) &&
           labels->shape[rank - 2] == shape[self->lat_axis] &&
           labels->shape[rank - 1] == shape[self->lon_axis];
}

// The channel axis is the one that the labels lack, or without labels the shortest.
static bool find_axes(layout *self, cs_error *error) {
    bool usually_last =
        strcmp(self->source->layout, "HDF5 pair") == 0 || strcmp(self->source->layout, "HDF5 DeepCAM") == 0;
    int candidates[] = {usually_last ? 2 : 0, usually_last ? 0 : 2, 1}, best = -1;
    for (int i = 0; i < CS_COUNT(candidates); i++) {
        int axis = self->merged + candidates[i];
        set_channel_axis(self, axis);
        if (self->label_arrays ? best < 0 && labels_fit(self, self->labels[0])
                               : best < 0 || self->data->shape[axis] < self->data->shape[best])
            best = axis;
    }
    set_channel_axis(self, CS_MAX(best, self->merged));
    for (int i = 0; i < self->label_arrays; i++) {
        char data_shape[SHAPE_TEXT], label_shape[SHAPE_TEXT];
        if (!labels_fit(self, self->labels[i]))
            return cs_fail(error,
                           "%s: the labels' shape %s does not match the data's %s; write them on one grid",
                           self->labels[i]->store->path, shape_text(self->labels[i], label_shape),
                           shape_text(self->data, data_shape));
    }
    return true;
}

static bool place_labels(layout *self, cs_error *error) {
    cs_source *source = self->source;
    const int64_t *shape = self->data->shape;
    bool stacked = self->label_arrays == 1 && self->labels[0]->rank == 3 + self->merged;
    int64_t sets = stacked ? self->labels[0]->shape[self->merged] : self->label_arrays;
    if (!cs_source_set_size(source, shape[self->lat_axis], shape[self->lon_axis], self->merged ? shape[0] : 1,
                            sets, error))
        return false;
    for (int set = 0; set < sets; set++) {
        cs_array *array = self->labels[stacked ? 0 : set];
        cs_plane *plane = &source->labels[set];
        *plane = cs_plane_of(array, array->rank - 2, array->rank - 1);
        plane->step_axis = self->merged ? 0 : -1;
        if (stacked)
            plane->at[self->merged] = set;
        if (!cs_hdf5_encoding(array, &plane->encoding, error))
            return false;
    }
    if (sets > 0)
        source->label_origin = cs_hdf5_read_text_attribute(self->labels[0]->dataset, ".", "source");
    return true;
}

static bool fail_misfit(const layout *self, const char *name, const char *what, cs_error *error) {
    char shape[SHAPE_TEXT];
    return cs_fail(error, "%s: %s does not hold %s of the data %s; correct it or take it out", self->path,
                   name, what, shape_text(self->data, shape));
}

static bool read_grid(layout *self, cs_error *error) {
    int height = (int)self->data->shape[self->lat_axis], width = (int)self->data->shape[self->lon_axis];
    if (!cs_hdf5_exists(self->file, "/climate/lat")) {
        self->source->grid = cs_grid_global(height, width);
        return true;
    }
    double *lat = cs_alloc((size_t)height + width, sizeof *lat), *lon = lat + height;
    bool ok = (cs_hdf5_read(self->file, "/climate/lat", H5T_NATIVE_DOUBLE, height, lat) &&
               cs_hdf5_read(self->file, "/climate/lon", H5T_NATIVE_DOUBLE, width, lon)) ||
              fail_misfit(self, "/climate/lat or /climate/lon", "the coordinates", error);
    if (ok && !(ok = cs_grid_from_coordinates(&self->source->grid, lat, height, lon, width, error)))
        cs_error_prefix(error, "%s", self->path);
    free(lat);
    return ok;
}

static bool read_times(layout *self, cs_error *error) {
    cs_source *source = self->source;
    char *text = cs_hdf5_read_text_attribute(self->file, "/climate/time", "units");
    if (!text)
        return true;
    char *calendar_name = cs_hdf5_read_text_attribute(self->file, "/climate/time", "calendar");
    double *values = cs_alloc((size_t)source->steps, sizeof *values);
    cs_calendar calendar;
    cs_time_units units;
    cs_array *array = cs_source_new_array(source);
    cs_encoding encoding;
    bool ok = cs_calendar_from_name(calendar_name ? calendar_name : "", &calendar) &&
              cs_time_units_parse(text, calendar, &units) &&
              cs_array_open_hdf5(array, &source->store, "/climate/time", error) &&
              cs_hdf5_encoding(array, &encoding, error) &&
              cs_hdf5_read(self->file, "/climate/time", H5T_NATIVE_DOUBLE, source->steps, values);
    // NaN stands for a sample without a time, and a fill value for one that was never written.
    for (int step = 0; ok && step < source->steps; step++)
        ok = isnan(values[step]) ||
             cs_time_decode(&units, cs_decode_value(&encoding, values[step]), &source->times[step]);
    free(values);
    free(calendar_name);
    free(text);
    return ok || fail_misfit(self, "/climate/time", "CF times for the steps", error);
}

static bool read_channel_list(layout *self, cs_error *error) {
    int count = self->source->stored_channels;
    if (cs_hdf5_read_texts(self->file, "/climate/channels", count, CS_CHANNEL_NAME_SIZE, *self->names))
        return true;
    int *indices = cs_alloc((size_t)count, sizeof *indices);
    bool ok = cs_hdf5_read(self->file, "/climate/channels", H5T_NATIVE_INT, count, indices);
    for (int k = 0; ok && k < count; k++) {
        ok = indices[k] >= 0 && indices[k] < CS_CAM5_CHANNELS;
        snprintf(self->names[k], CS_CHANNEL_NAME_SIZE, "%s", ok ? cs_cam5_name(indices[k]) : "");
    }
    free(indices);
    return ok || fail_misfit(self, "/climate/channels", "a CAM5 index (0 to 15) for each channel", error);
}

static bool read_names(layout *self, cs_error *error) {
    int64_t count = self->data->shape[self->channel_axis];
    if (count < 1 || count > CS_MAX_FILE_CHANNELS)
        return cs_fail(error,
                       "%s: it claims %lld channels, outside the limit of 1 to %d; write it with fewer",
                       self->path, (long long)count, CS_MAX_FILE_CHANNELS);
    self->source->stored_channels = (int)count;
    self->names = cs_alloc((size_t)count, sizeof *self->names);
    self->units = cs_alloc((size_t)count, sizeof *self->units);
    cs_hdf5_read_texts(self->file, "/climate/channel_units", count, CS_CHANNEL_NAME_SIZE, *self->units);
    self->named = true;
    if (cs_hdf5_read_texts(self->file, "/climate/channel_names", count, CS_CHANNEL_NAME_SIZE, *self->names))
        return true;
    if (cs_hdf5_exists(self->file, "/climate/channels"))
        return read_channel_list(self, error);
    self->named = false;
    for (int k = 0; k < count; k++) {
        if (k < CS_CAM5_CHANNELS)
            snprintf(self->names[k], CS_CHANNEL_NAME_SIZE, "%s", cs_cam5_name(k));
        else
            snprintf(self->names[k], CS_CHANNEL_NAME_SIZE, "%d", k);
    }
    return true;
}

static int find_channel(const layout *self, const char *name) {
    for (int k = 0; k < self->source->stored_channels; k++)
        if (strcasecmp(name, self->names[k]) == 0)
            return k;
    cs_meaning wanted = cs_meaning_of(name);
    for (int k = 0; k < self->source->stored_channels; k++) {
        cs_meaning stored = cs_meaning_of(self->names[k]);
        if (cs_same_meaning(&wanted, &stored))
            return k;
    }
    return -1;
}

static bool place_channels(layout *self, cs_error *error) {
    cs_source *source = self->source;
    for (int k = 0; k < source->stored_channels; k++) {
        cs_append(&source->inventory, "%s%s", k ? ", " : "", self->names[k]);
        if (source->offered && k < CS_MAX_CHANNELS)
            memcpy(source->offered->names[source->offered->count++], self->names[k], CS_CHANNEL_NAME_SIZE);
    }
    if (source->offered && source->stored_channels > CS_MAX_CHANNELS)
        cs_append(&source->not_offered, "the channels after the first %d", CS_MAX_CHANNELS);
    cs_plane plane = cs_plane_of(self->data, self->lat_axis, self->lon_axis);
    plane.step_axis = self->merged ? 0 : -1;
    if (!cs_hdf5_encoding(self->data, &plane.encoding, error))
        return false;
    for (cs_source_channel *channel = source->channels; channel < source->channels + source->channel_count;
         channel++) {
        if (cs_channel_from_grid(channel->name))
            continue;
        const char *assigned = cs_assigned_variable(&source->reading.assignments, channel->name);
        int position = channel->position = cs_channel_is_column(channel->name)
                                               ? -1
                                               : find_channel(self, assigned ? assigned : channel->name);
        channel->absent = position < 0;
        if (channel->absent && source->detail >= CS_OPTIONAL)
            continue;
        if (channel->absent)
            return cs_fail(error, "%s: it has no channel %s; choose among its %d: %s", self->path,
                           assigned ? assigned : channel->name, source->stored_channels, source->inventory);
        channel->plane = plane;
        channel->plane.at[self->channel_axis] = position;
        memcpy(channel->origin, self->names[position], CS_CHANNEL_NAME_SIZE);
        channel->units_assumed = !self->units[position][0];
        if (!channel->units_assumed)
            memcpy(channel->units, self->units[position], CS_CHANNEL_NAME_SIZE);
        if (!self->named && source->stored_channels != CS_CAM5_CHANNELS) {
            channel->units[0] = '\0';
            cs_append(&source->matches, "%s = channel %d of %d, which the file does not name\n",
                      channel->name, position, source->stored_channels);
        } else if (strcasecmp(channel->name, channel->origin) != 0) {
            cs_append(&source->matches, "%s = %s\n", channel->name, channel->origin);
        }
    }
    return true;
}

// Reads (C, entries), (N, C, entries) or, if `transposed`, (entries, C) into pairs.
static bool read_table(layout *self, const char *name, bool transposed, cs_channel_table *table,
                       cs_error *error) {
    int64_t shape[CS_HDF5_MAX_RANK], channels = self->source->stored_channels;
    int rank = cs_hdf5_shape(self->file, name, shape);
    if (rank < 0)
        return true;
    table->per_step = rank == 3 && !transposed && shape[0] == self->source->steps;
    int64_t entries = rank == 2 || table->per_step ? shape[transposed ? 0 : rank - 1] : 0;
    if ((entries != 2 && entries != 4) || shape[transposed ? 1 : rank - 2] != channels)
        return fail_misfit(self, name, "2 or 4 values for each channel", error);
    int64_t rows = channels * (table->per_step ? self->source->steps : 1);
    if (rows > 1 << 20 && !cs_memory_fits((double)rows * 40, 1, self->path, "divide the file", error))
        return false;
    double *values = cs_alloc((size_t)(rows * entries), sizeof *values);
    table->values = cs_alloc((size_t)rows, 2 * sizeof(float));
    bool ok = cs_hdf5_read(self->file, name, H5T_NATIVE_DOUBLE, rows * entries, values);
    for (int64_t row = 0; row < rows; row++)
        cs_range_of_statistics(values + (transposed ? row : row * entries), (int)entries,
                               transposed ? channels : 1, &table->values[2 * row],
                               &table->values[2 * row + 1]);
    free(values);
    return ok || fail_misfit(self, name, "readable numbers for each channel", error);
}

static bool open_data(layout *self, cs_error *error) {
    if (!has_link(self, "/climate/data"))
        return cs_fail(error, "%s: it has no dataset /climate/data, so it is not a sample; %s", self->path,
                       cs_hdf5_exists(self->file, "/climate/labels")
                           ? "put the data-*.h5 of these labels beside it"
                           : "move it out of the folder");
    self->data = cs_source_new_array(self->source);
    if (!cs_array_open_hdf5(self->data, &self->source->store, "/climate/data", error))
        return false;
    char shape[SHAPE_TEXT];
    if (self->data->rank != 3 && self->data->rank != 4)
        return cs_fail(error,
                       "%s: /climate/data has the shape %s; write it as (C, H, W), (H, W, C) or (N, C, H, W)",
                       self->path, shape_text(self->data, shape));
    self->merged = self->data->rank == 4;
    if (self->merged)
        cs_store_use_mpi_io(&self->source->store);
    return true;
}

bool cs_open_hdf5_layout(cs_source *source, cs_error *error) {
    layout self = {.source = source, .path = source->store.path, .file = source->store.hdf5};
    bool by_columns = cs_hdf5_exists(self.file, "/climate/data_stats");
    bool ok = open_data(&self, error) && open_labels(&self, error) && find_axes(&self, error) &&
              place_labels(&self, error) && read_names(&self, error) && read_grid(&self, error) &&
              read_times(&self, error) && place_channels(&self, error) &&
              read_table(&self, by_columns ? "/climate/data_stats" : "/climate/stats", by_columns,
                         &source->ranges, error) &&
              read_table(&self, "/climate/packing", false, &source->packing, error);
    free(self.names);
    free(self.units);
    return ok;
}
