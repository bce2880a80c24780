#include "io/archive/index.h"

#include "core/base/memory.h"
#include "core/networks/network.h"
#include "io/field/limits.h"
#include "io/file/files.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

// The columns of /index/files.
enum { STEPS, HEIGHT, WIDTH, LABEL_SETS, SIZE, CHANGED, COLUMNS };

enum {
    IDENTITY_COLUMNS = sizeof(cs_data_identity) / sizeof(int64_t),
    TRAIT_COLUMNS = sizeof(cs_file_traits) / sizeof(int64_t),
};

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

// What joining needs. An index without it is of files that each hold all the channels.
static bool write_traits(hid_t file, const cs_index *index) {
    cs_file_traits *traits = cs_alloc((size_t)index->file_count, sizeof *traits);
    for (int64_t i = 0; i < index->file_count; i++)
        traits[i] = index->files[i].traits;
    cs_interval *intervals = NULL;
    for (int64_t i = 0; i < index->count; i++) {
        if (!intervals && (index->samples[i].interval.before || index->samples[i].interval.after))
            intervals = cs_alloc((size_t)index->count, sizeof *intervals);
        if (intervals)
            intervals[i] = index->samples[i].interval;
    }
    const bool ok =
        cs_hdf5_write(file, "/index/traits", H5T_NATIVE_INT64, 2,
                      (int64_t[]){index->file_count, TRAIT_COLUMNS}, traits) &&
        cs_hdf5_write_text_attribute(
            file, "/index/traits", "columns",
            "variables depends_on_channels remapped model member experiment table") &&
        cs_hdf5_write_attribute(file, "/index/traits", "reading", H5T_NATIVE_INT64, 1, &index->reading) &&
        (!intervals || cs_hdf5_write(file, "/index/intervals", H5T_NATIVE_INT32, 2,
                                     (int64_t[]){index->count, 2}, intervals));
    free(intervals);
    free(traits);
    return ok;
}

bool cs_index_write(hid_t file, const cs_index *index) {
    cs_hdf5_lock();
    bool ok = cs_hdf5_write_text_attribute(file, ".", "format", CS_STATISTICS_FORMAT) &&
              cs_hdf5_write_attribute(file, ".", "format_version", H5T_NATIVE_INT, 1,
                                      &(int){CS_STATISTICS_VERSION}) &&
              write_files(file, index) && write_samples(file, index) && write_traits(file, index);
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

static size_t longest_name(hid_t file) {
    const hid_t names = H5Dopen2(file, "/index/names", H5P_DEFAULT), type = H5Dget_type(names);
    const size_t size = type < 0 || H5Tis_variable_str(type) ? NAME_MAX : H5Tget_size(type);
    cs_hdf5_close(type);
    cs_hdf5_close(names);
    return CS_MIN(size, PATH_MAX);
}

static bool read_files(hid_t file, cs_index *index) {
    int64_t columns, count = count_rows(file, "/index/files", &columns);
    const size_t cell = longest_name(file) + 1;
    char *names = cs_alloc((size_t)count + 1, cell);
    int64_t(*rows)[COLUMNS] = cs_alloc((size_t)count + 1, sizeof *rows);
    index->files = cs_alloc((size_t)count + 1, sizeof *index->files);
    bool ok = count > 0 && cs_hdf5_read(file, "/index/files", H5T_NATIVE_INT64, count * COLUMNS, rows) &&
              cs_hdf5_read_texts(file, "/index/names", count, cell, names);
    // Version 1 has none, so its index vouches for no file.
    cs_data_identity *identities = cs_alloc((size_t)count + 1, sizeof *identities);
    ok = ok &&
         (!cs_hdf5_exists(file, "/index/identities") ||
          cs_hdf5_read(file, "/index/identities", H5T_NATIVE_INT64, count * IDENTITY_COLUMNS, identities));
    for (int64_t i = 0; ok && i < count; i++) {
        const int64_t *row = rows[i];
        ok = within(row[STEPS], 1, CS_MAX_FILE_STEPS) && within(row[HEIGHT], 1, CS_MAX_GRID_SIDE) &&
             within(row[WIDTH], 1, CS_MAX_GRID_SIDE) && within(row[LABEL_SETS], 0, CS_MAX_LABEL_SETS) &&
             (i == 0 || strcmp(names + (i - 1) * cell, names + i * cell) < 0);
        index->files[index->file_count++] = (cs_data_file){cs_copy_text(names + i * cell),
                                                           index->count,
                                                           (int)row[STEPS],
                                                           (int)row[HEIGHT],
                                                           (int)row[WIDTH],
                                                           (int)row[LABEL_SETS],
                                                           row[SIZE],
                                                           row[CHANGED],
                                                           .identity = identities[i]};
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
            index->samples[i] = (cs_sample){(int)entry, step, .time = {rows[i][0], (cs_calendar)rows[i][1]}};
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

static bool read_traits(hid_t file, cs_index *index) {
    if (!cs_hdf5_exists(file, "/index/traits"))
        return true;
    cs_file_traits *traits = cs_alloc((size_t)index->file_count, sizeof *traits);
    cs_interval *intervals =
        cs_hdf5_exists(file, "/index/intervals") ? cs_alloc((size_t)index->count, sizeof *intervals) : NULL;
    bool ok =
        cs_hdf5_read(file, "/index/traits", H5T_NATIVE_INT64, index->file_count * TRAIT_COLUMNS, traits) &&
        cs_hdf5_read_attribute(file, "/index/traits", "reading", H5T_NATIVE_INT64, 1, &index->reading) == 1 &&
        (!intervals || cs_hdf5_read(file, "/index/intervals", H5T_NATIVE_INT32, 2 * index->count, intervals));
    for (int64_t i = 0; i < index->file_count; i++)
        index->files[i].traits = traits[i];
    for (int64_t i = 0; ok && intervals && i < index->count; i++) {
        index->samples[i].interval = intervals[i];
        ok = intervals[i].before >= 0 && intervals[i].after >= 0;
    }
    free(intervals);
    free(traits);
    return ok;
}

cs_index cs_index_read(const char *path) {
    cs_index index = {0};
    if (!cs_is_file(path))
        return index;
    cs_hdf5_lock();
    hid_t file = cs_hdf5_open(path, &(cs_error){0});
    int version = 0;
    bool ok = file >= 0 &&
              cs_hdf5_read_attribute(file, ".", "format_version", H5T_NATIVE_INT, 1, &version) == 1 &&
              within(version, 1, CS_STATISTICS_VERSION) && read_files(file, &index) &&
              read_samples(file, &index) && read_traits(file, &index);
    cs_hdf5_close(file);
    cs_hdf5_unlock();
    if (!ok)
        cs_index_free(&index);
    return index;
}

void cs_index_free(cs_index *index) {
    for (int64_t i = 0; i < index->file_count; i++) {
        free(index->files[i].name);
        free(index->files[i].stem);
    }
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
