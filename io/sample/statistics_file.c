#include "io/sample/statistics_file.h"

#include "core/base/memory.h"
#include "core/base/numeric.h"
#include "io/field/vocabulary.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

static bool within(int64_t value, int64_t least, int64_t most) {
    return value >= least && value <= most;
}

typedef struct {
    int count;
    bool named;
    float min[CS_MAX_FILE_CHANNELS], max[CS_MAX_FILE_CHANNELS];
    char names[CS_MAX_FILE_CHANNELS][CS_CHANNEL_NAME_SIZE],
        origins[CS_MAX_FILE_CHANNELS][CS_CHANNEL_NAME_SIZE];
} statistics;

static bool read_statistics(hid_t file, statistics *table) {
    int64_t shape[CS_HDF5_MAX_RANK];
    if (cs_hdf5_shape(file, "/climate/stats", shape) == 2 && within(shape[0], 1, CS_MAX_FILE_CHANNELS) &&
        (shape[1] == 2 || shape[1] == 4)) {
        table->count = (int)shape[0];
        double *values = cs_alloc((size_t)(shape[0] * shape[1]), sizeof *values);
        bool ok = cs_hdf5_read(file, "/climate/stats", H5T_NATIVE_DOUBLE, shape[0] * shape[1], values);
        for (int row = 0; row < table->count; row++)
            cs_range_of_statistics(values + row * shape[1], (int)shape[1], 1, &table->min[row],
                                   &table->max[row]);
        free(values);
        return ok;
    }
    if (cs_hdf5_shape(file, "/climate/minval", shape) != 1 || !within(shape[0], 1, CS_MAX_FILE_CHANNELS))
        return false;
    table->count = (int)shape[0];
    return cs_hdf5_read(file, "/climate/minval", H5T_NATIVE_FLOAT, table->count, table->min) &&
           cs_hdf5_read(file, "/climate/maxval", H5T_NATIVE_FLOAT, table->count, table->max);
}

static int find_row(const statistics *table, const cs_source *source, int k) {
    const cs_source_channel *channel = &source->channels[k];
    if (!table->named) {
        if (channel->position >= 0)
            return table->count == source->stored_channels ? channel->position : -1;
        return table->count == CS_CAM5_CHANNELS        ? cs_cam5_index(channel->name)
               : table->count == source->channel_count ? k
                                                       : -1;
    }
    for (int row = 0; row < table->count; row++)
        if (strcasecmp(table->names[row], channel->name) == 0)
            return row;
    for (int row = 0; row < table->count; row++)
        if (strcasecmp(table->origins[row], channel->origin) == 0)
            return row;
    return -1;
}

static bool refuse_range(const char *path, const char *name, const statistics *table, int row,
                         cs_error *error) {
    return cs_fail(
        error, "%s: it gives %s the minimum %g and the maximum %g; write it again with climseg-data stats",
        path, name, (double)table->min[row], (double)table->max[row]);
}

static bool pick_rows(const char *path, const statistics *table, const cs_source *source,
                      cs_normalization *range, cs_error *error) {
    *range = cs_normalization_empty(source->channel_count);
    cs_source_range_of_grid(source, range);
    for (int k = 0; k < source->channel_count; k++) {
        if (cs_channel_from_grid(source->channels[k].name))
            continue;
        int row = find_row(table, source, k);
        if (row < 0)
            return cs_fail(error,
                           "%s: its %d channels do not include %s of %s; write it again with climseg-data "
                           "stats, or remove it",
                           path, table->count, source->channels[k].name, source->store.path);
        bool never_seen = table->min[row] == INFINITY && table->max[row] == -INFINITY;
        float absurd = source->channels[k].plausible.absurd;
        if (!never_seen &&
            !(table->min[row] >= -absurd && table->max[row] <= absurd && table->min[row] <= table->max[row]))
            return refuse_range(path, source->channels[k].name, table, row, error);
        range->min[k] = table->min[row];
        range->max[k] = table->max[row];
    }
    return true;
}

// The caller frees it. NULL after a failure.
static statistics *read_table(const char *path, cs_error *error) {
    hid_t file = cs_hdf5_open(path, error);
    if (file < 0)
        return NULL;
    statistics *table = cs_alloc(1, sizeof *table);
    cs_hdf5_lock();
    bool ok = read_statistics(file, table) ||
              cs_fail(error,
                      "%s: it has neither /climate/stats (channels, 4) nor /climate/minval and "
                      "/climate/maxval; write it with climseg-data stats",
                      path);
    if (ok) {
        table->named = cs_hdf5_read_texts(file, "/climate/channel_names", table->count, CS_CHANNEL_NAME_SIZE,
                                          *table->names);
        cs_hdf5_read_texts(file, "/climate/variables", table->count, CS_CHANNEL_NAME_SIZE, *table->origins);
    }
    cs_hdf5_close(file);
    cs_hdf5_unlock();
    if (!ok)
        free(table);
    return ok ? table : NULL;
}

bool cs_statistics_read_range(const char *path, const cs_source *source, cs_normalization *range,
                              cs_error *error) {
    statistics *table = read_table(path, error);
    const bool ok = table && pick_rows(path, table, source, range, error);
    free(table);
    return ok;
}

static bool take_all_rows(const char *path, const statistics *table, cs_channels *channels,
                          cs_normalization *range, cs_error *error) {
    if (!table->named && table->count != CS_CAM5_CHANNELS)
        return cs_fail(error,
                       "%s: it does not name its %d channels, and they are not CAM5's 16; write it again "
                       "with climseg-data stats",
                       path, table->count);
    *channels = (cs_channels){0};
    *range = cs_normalization_empty(CS_MIN(table->count, CS_MAX_CHANNELS));
    for (int row = 0; row < table->count; row++) {
        const char *name = table->named ? table->names[row] : cs_cam5_name(row);
        if (!cs_channels_add(channels, name, error))
            return cs_fail(error,
                           "%s: its channel %d has no usable name, or is one too many; write it again with "
                           "climseg-data stats",
                           path, row + 1);
        if (!isfinite(table->max[row] - table->min[row]) || table->min[row] > table->max[row])
            return refuse_range(path, name, table, row, error);
        range->min[row] = table->min[row];
        range->max[row] = table->max[row];
    }
    return true;
}

bool cs_statistics_read_all(const char *path, cs_channels *channels, cs_normalization *range,
                            cs_error *error) {
    statistics *table = read_table(path, error);
    const bool ok = table && take_all_rows(path, table, channels, range, error);
    free(table);
    return ok;
}
