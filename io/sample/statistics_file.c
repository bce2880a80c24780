#include "io/sample/statistics_file.h"

#include "core/base/memory.h"
#include "core/base/numeric.h"
#include "core/networks/network.h"
#include "io/field/vocabulary.h"
#include "io/file/files.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

// The columns of /index/files.
enum { STEPS, HEIGHT, WIDTH, LABEL_SETS, SIZE, CHANGED, COLUMNS };

enum { IDENTITY_COLUMNS = sizeof(cs_data_identity) / sizeof(int64_t) };

static bool write_files(hid_t file, const cs_index *index) {
    size_t cell = 1;
    for (int64_t i = 0; i < index->file_count; i++)
        cell = CS_MAX(cell, strlen(index->files[i].name) + 1);
    char *names = cs_alloc((size_t)index->file_count, cell);
    int64_t(*rows)[COLUMNS] = cs_alloc((size_t)index->file_count, sizeof *rows);
    cs_data_identity *identities = cs_alloc((size_t)index->file_count, sizeof *identities);
    for (int64_t i = 0; i < index->file_count; i++) {
        const cs_data_file *entry = &index->files[i];
        identities[i] = entry->identity;
        snprintf(names + i * cell, cell, "%s", entry->name);
        memcpy(rows[i],
               (int64_t[]){entry->steps, entry->height, entry->width, entry->label_sets, entry->size,
                           entry->changed},
               sizeof *rows);
    }
    bool ok =
        cs_hdf5_write_texts(file, "/index/names", index->file_count, cell, names) &&
        cs_hdf5_write(file, "/index/files", H5T_NATIVE_INT64, 2, (int64_t[]){index->file_count, COLUMNS},
                      rows) &&
        cs_hdf5_write_text_attribute(file, "/index/files", "columns",
                                     "steps height width label_sets bytes modified") &&
        cs_hdf5_write(file, "/index/identities", H5T_NATIVE_INT64, 2,
                      (int64_t[]){index->file_count, IDENTITY_COLUMNS}, identities) &&
        cs_hdf5_write_text_attribute(file, "/index/identities", "columns",
                                     "bytes modified_ns checksum stamp, and the same of a pair's labels");
    free(identities);
    free(names);
    free(rows);
    return ok;
}

static bool write_samples(hid_t file, const cs_index *index) {
    int64_t(*rows)[2] = cs_alloc((size_t)index->count, sizeof *rows);
    for (int64_t i = 0; i < index->count; i++) {
        rows[i][0] = index->samples[i].time.seconds;
        rows[i][1] = index->samples[i].time.calendar;
    }
    bool ok = cs_hdf5_write(file, "/index/times", H5T_NATIVE_INT64, 2, (int64_t[]){index->count, 2}, rows) &&
              cs_hdf5_write_text_attribute(file, "/index/times", "columns", "seconds_since_1970 calendar");
    free(rows);
    if (ok && index->class_pixels)
        ok = cs_hdf5_write(file, "/index/class_pixels", H5T_NATIVE_INT64, 2,
                           (int64_t[]){index->count, index->classes}, index->class_pixels) &&
             cs_hdf5_write_attribute(file, "/index/class_pixels", "label_id", H5T_NATIVE_INT, 1,
                                     &index->label_id);
    return ok && (!index->staged ||
                  cs_hdf5_write(file, "/index/staged", H5T_NATIVE_UINT8, 1, &index->count, index->staged));
}

bool cs_index_write(hid_t file, const cs_index *index) {
    cs_hdf5_lock();
    bool ok = cs_hdf5_write_text_attribute(file, ".", "format", CS_STATISTICS_FORMAT) &&
              cs_hdf5_write_attribute(file, ".", "format_version", H5T_NATIVE_INT, 1,
                                      &(int){CS_STATISTICS_VERSION}) &&
              write_files(file, index) && write_samples(file, index);
    cs_hdf5_unlock();
    return ok;
}

// The rows of a table, or 0. Tables are not compressed, so one that outgrows its file is a lie.
static int64_t count_rows(hid_t file, const char *name, int64_t *columns) {
    int64_t shape[CS_HDF5_MAX_RANK];
    hsize_t bytes;
    if (cs_hdf5_shape(file, name, shape) != 2 || H5Fget_filesize(file, &bytes) < 0 ||
        shape[0] > CS_MAX_SAMPLES || shape[1] < 1 || shape[1] > CS_MAX_CLASSES ||
        shape[0] * shape[1] > (int64_t)bytes)
        return 0;
    *columns = shape[1];
    return shape[0];
}

static bool within(int64_t value, int64_t least, int64_t most) {
    return value >= least && value <= most;
}

static bool read_files(hid_t file, cs_index *index) {
    int64_t columns, count = count_rows(file, "/index/files", &columns);
    char(*names)[NAME_MAX + 1] = cs_alloc((size_t)count + 1, sizeof *names);
    int64_t(*rows)[COLUMNS] = cs_alloc((size_t)count + 1, sizeof *rows);
    index->files = cs_alloc((size_t)count + 1, sizeof *index->files);
    bool ok = count > 0 && cs_hdf5_read(file, "/index/files", H5T_NATIVE_INT64, count * COLUMNS, rows) &&
              cs_hdf5_read_texts(file, "/index/names", count, sizeof *names, *names);
    // Version 1 has none, so its index vouches for no file.
    cs_data_identity *identities = cs_alloc((size_t)count + 1, sizeof *identities);
    ok = ok &&
         (!cs_hdf5_exists(file, "/index/identities") ||
          cs_hdf5_read(file, "/index/identities", H5T_NATIVE_INT64, count * IDENTITY_COLUMNS, identities));
    for (int64_t i = 0; ok && i < count; i++) {
        const int64_t *row = rows[i];
        ok = within(row[STEPS], 1, CS_MAX_FILE_STEPS) && within(row[HEIGHT], 1, CS_MAX_GRID_SIDE) &&
             within(row[WIDTH], 1, CS_MAX_GRID_SIDE) && within(row[LABEL_SETS], 0, CS_MAX_LABEL_SETS) &&
             (i == 0 || strcmp(names[i - 1], names[i]) < 0);
        index->files[index->file_count++] = (cs_data_file){
            cs_copy_text(names[i]), index->count, (int)row[STEPS], (int)row[HEIGHT], (int)row[WIDTH],
            (int)row[LABEL_SETS],   row[SIZE],    row[CHANGED],    identities[i]};
        index->count += ok ? row[STEPS] : 0;
    }
    free(identities);
    free(names);
    free(rows);
    return ok;
}

static bool read_samples(hid_t file, cs_index *index) {
    int64_t columns;
    if (count_rows(file, "/index/times", &columns) != index->count)
        return false;
    int64_t(*rows)[2] = cs_alloc((size_t)index->count, sizeof *rows);
    index->samples = cs_alloc((size_t)index->count, sizeof *index->samples);
    bool ok = cs_hdf5_read(file, "/index/times", H5T_NATIVE_INT64, 2 * index->count, rows);
    for (int64_t entry = 0, i = 0; ok && entry < index->file_count; entry++) {
        for (int step = 0; ok && step < index->files[entry].steps; step++, i++) {
            ok = within(rows[i][0], -((int64_t)1 << 45), (int64_t)1 << 45) &&
                 within(rows[i][1], 0, CS_CALENDARS - 1);
            index->samples[i] = (cs_sample){(int)entry, step, {rows[i][0], (cs_calendar)rows[i][1]}, false};
        }
    }
    free(rows);
    if (ok && count_rows(file, "/index/class_pixels", &columns) == index->count) {
        index->classes = (int)columns;
        index->class_pixels = cs_alloc((size_t)(index->count * columns), sizeof(int64_t));
        ok = cs_hdf5_read(file, "/index/class_pixels", H5T_NATIVE_INT64, index->count * columns,
                          index->class_pixels) &&
             cs_hdf5_read_attribute(file, "/index/class_pixels", "label_id", H5T_NATIVE_INT, 1,
                                    &index->label_id) == 1;
    }
    if (ok && cs_hdf5_exists(file, "/index/staged")) {
        index->staged = cs_alloc((size_t)index->count, 1);
        ok = cs_hdf5_read(file, "/index/staged", H5T_NATIVE_UINT8, index->count, index->staged);
    }
    return ok;
}

cs_index cs_index_read(const char *path) {
    cs_index index = {0};
    if (!cs_is_file(path))
        return index;
    cs_hdf5_lock();
    hid_t file = cs_hdf5_open(path, &(cs_error){0});
    int version = 0;
    bool ok =
        file >= 0 && cs_hdf5_read_attribute(file, ".", "format_version", H5T_NATIVE_INT, 1, &version) == 1 &&
        within(version, 1, CS_STATISTICS_VERSION) && read_files(file, &index) && read_samples(file, &index);
    cs_hdf5_close(file);
    cs_hdf5_unlock();
    if (!ok)
        cs_index_free(&index);
    return index;
}

void cs_index_free(cs_index *index) {
    for (int64_t i = 0; i < index->file_count; i++)
        free(index->files[i].name);
    free(index->files);
    free(index->samples);
    free(index->class_pixels);
    free(index->staged);
    *index = (cs_index){0};
}

static int compare_with_file(const void *name, const void *file) {
    return strcmp(name, ((const cs_data_file *)file)->name);
}

const cs_data_file *cs_find_data_file(const cs_data_file *files, int64_t count, const char *name) {
    return count ? bsearch(name, files, (size_t)count, sizeof *files, compare_with_file) : NULL;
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

static bool pick_rows(const char *path, const statistics *table, const cs_source *source,
                      cs_normalization *range, cs_error *error) {
    *range = cs_normalization_empty(source->channel_count);
    cs_source_range_of_grid(source, range);
    for (int k = 0; k < source->channel_count; k++) {
        if (!source->channels[k].plane.array)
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
            return cs_fail(
                error,
                "%s: it gives %s the minimum %g and the maximum %g; write it again with climseg-data stats",
                path, source->channels[k].name, (double)table->min[row], (double)table->max[row]);
        range->min[k] = table->min[row];
        range->max[k] = table->max[row];
    }
    return true;
}

bool cs_statistics_read_range(const char *path, const cs_source *source, cs_normalization *range,
                              cs_error *error) {
    hid_t file = cs_hdf5_open(path, error);
    if (file < 0)
        return false;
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
    ok = ok && pick_rows(path, table, source, range, error);
    free(table);
    return ok;
}
