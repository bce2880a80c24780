// One file for all samples, through parallel HDF5. Every rank takes part in every round of writes, with an
// empty selection when it has no sample left.
#include "data-tools/writer.h"

#include "core/base/memory.h"
#include "core/base/numeric.h"
#include "core/base/progress.h"
#include "core/net/objective.h"
#include "io/file/files.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    const char *path;
    const cs_sample_format *format;
    const cs_world *world;
    int64_t count;
    hid_t file, collective, type;
    hid_t data, labels, statistics, packing; // negative if the file has none
    double *seconds;                         // (count), of this rank's samples
    int calendar;
} merged_file;

static bool fail_to_write(const merged_file *self, cs_error *error) {
    return cs_fail(error, "cannot write %s through MPI-IO; check the space and permissions there%s",
                   self->path, strchr(self->path, ':') ? ", and use a path without a colon" : "");
}

static hid_t create_dataset(const merged_file *self, const char *name, hid_t type, int rank,
                            const hsize_t *shape) {
    hid_t space = H5Screate_simple(rank, shape, NULL), creation = H5Pcreate(H5P_DATASET_CREATE);
    H5Pset_fill_time(creation, H5D_FILL_TIME_NEVER);
    H5Pset_obj_track_times(creation, false);
    hid_t dataset = H5Dcreate2(self->file, name, type, space, H5P_DEFAULT, creation, H5P_DEFAULT);
    cs_hdf5_close(creation);
    cs_hdf5_close(space);
    return dataset;
}

static bool create(merged_file *self, const char *temporary, bool labelled) {
    hid_t access = H5Pcreate(H5P_FILE_ACCESS);
    if (H5Pset_fapl_mpio(access, self->world->comm, MPI_INFO_NULL) >= 0)
        self->file = H5Fcreate(temporary, H5F_ACC_TRUNC, H5P_DEFAULT, access);
    cs_hdf5_close(access);
    if (self->file < 0)
        return false;
    const cs_sample_format *format = self->format;
    hsize_t count = (hsize_t)self->count, channels = (hsize_t)format->channels.count;
    hsize_t height = (hsize_t)format->grid->height, width = (hsize_t)format->grid->width;
    bool half = format->type == CS_STORE_FLOAT16;
    cs_hdf5_close(H5Gcreate2(self->file, "/climate", H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT));
    self->type = cs_stored_hdf5_type(format);
    self->data =
        create_dataset(self, "/climate/data", self->type, 4, (hsize_t[]){count, channels, height, width});
    self->statistics = create_dataset(self, "/climate/stats", H5T_NATIVE_DOUBLE, 3,
                                      (hsize_t[]){count, channels, CS_STATISTICS_COLUMNS});
    if (labelled)
        self->labels =
            create_dataset(self, "/climate/labels", H5T_NATIVE_UINT8, 3, (hsize_t[]){count, height, width});
    if (half)
        self->packing =
            create_dataset(self, "/climate/packing", H5T_NATIVE_FLOAT, 3, (hsize_t[]){count, channels, 2});
    self->collective = H5Pcreate(H5P_DATASET_XFER);
    return self->data >= 0 && self->statistics >= 0 && (!labelled || self->labels >= 0) &&
           (!half || self->packing >= 0) && H5Pset_dxpl_mpio(self->collective, H5FD_MPIO_COLLECTIVE) >= 0;
}

// `values` is NULL on a rank without a sample.
static bool write_slab(const merged_file *self, hid_t dataset, hid_t type, int64_t sample,
                       const void *values) {
    if (dataset < 0)
        return true;
    hsize_t start[CS_HDF5_MAX_RANK] = {(hsize_t)sample}, shape[CS_HDF5_MAX_RANK];
    hid_t stored = H5Dget_space(dataset);
    int rank = H5Sget_simple_extent_dims(stored, shape, NULL);
    shape[0] = 1;
    hid_t slab = H5Screate_simple(rank, shape, NULL);
    bool ok = values ? H5Sselect_hyperslab(stored, H5S_SELECT_SET, start, NULL, shape, NULL) >= 0
                     : H5Sselect_none(stored) >= 0 && H5Sselect_none(slab) >= 0;
    ok = H5Dwrite(dataset, type, slab, stored, self->collective, values ? values : "") >= 0 && ok;
    cs_hdf5_close(slab);
    cs_hdf5_close(stored);
    return ok;
}

static bool write_round(merged_file *self, int64_t sample, const cs_sample_values *values) {
    cs_stored_sample stored = {0};
    if (values) {
        cs_store_sample(self->format, values->fields, &stored);
        self->seconds[sample] = values->time.calendar ? (double)values->time.seconds : NAN;
        self->calendar = CS_MAX(self->calendar, (int)values->time.calendar);
    }
    bool ok = write_slab(self, self->data, self->type, sample, stored.data);
    ok &= write_slab(self, self->labels, H5T_NATIVE_UINT8, sample, values ? values->labels : NULL);
    ok &= write_slab(self, self->statistics, H5T_NATIVE_DOUBLE, sample, values ? stored.statistics : NULL);
    ok &= write_slab(self, self->packing, H5T_NATIVE_FLOAT, sample, values ? stored.packing : NULL);
    free(stored.halves);
    return ok;
}

static bool write_samples(merged_file *self, cs_sample_maker *make, void *context, cs_error *error) {
    const cs_world *world = self->world;
    cs_sample_values room;
    bool ok = cs_world_agree(world, cs_sample_values_create(self->format, world, &room, error), error);
    cs_progress progress = cs_progress_start(world->rank == 0, "writing", 0, self->count);
    for (int64_t first = 0; ok && first < self->count; first += world->size) {
        int64_t sample = first + world->rank;
        cs_sample_values made = room;
        memset(room.labels, CS_UNLABELLED, (size_t)self->format->grid->height * self->format->grid->width);
        ok = cs_world_agree(world, sample >= self->count || make(context, sample, &made, error), error);
        made.labels = room.labels;
        ok = ok && cs_world_agree(world,
                                  write_round(self, sample, sample < self->count ? &made : NULL) ||
                                      fail_to_write(self, error),
                                  error);
        cs_progress_update(&progress, first, NULL);
    }
    cs_progress_clear(&progress);
    cs_sample_values_free(&room);
    return ok;
}

static bool close_all(merged_file *self) {
    hid_t ids[] = {self->data, self->labels,     self->statistics, self->packing,
                   self->type, self->collective, self->file};
    bool ok = true;
    for (int i = 0; i < CS_COUNT(ids); i++)
        ok &= cs_hdf5_close(ids[i]);
    return ok;
}

// Parallel HDF5 cannot write texts of variable length, so one rank adds them afterwards.
static bool describe(const merged_file *self, const char *temporary) {
    hid_t file = H5Fopen(temporary, H5F_ACC_RDWR, H5P_DEFAULT);
    bool ok = file >= 0 && cs_write_description(file, self->format, self->seconds, self->count,
                                                (cs_calendar)self->calendar);
    return cs_hdf5_close(file) && ok;
}

static bool fill(merged_file *self, const char *temporary, bool labelled, cs_sample_maker *make,
                 void *context, cs_error *error) {
    const cs_world *world = self->world;
    bool ok = cs_world_agree(world, create(self, temporary, labelled) || fail_to_write(self, error), error) &&
              write_samples(self, make, context, error);
    bool closed = close_all(self);
    if (!ok || !cs_world_agree(world, closed || fail_to_write(self, error), error))
        return false;
    cs_allreduce(self->seconds, (size_t)self->count, MPI_DOUBLE, MPI_SUM, world->comm);
    cs_allreduce(&self->calendar, 1, MPI_INT, MPI_MAX, world->comm);
    return world->rank > 0 || describe(self, temporary) || fail_to_write(self, error);
}

bool cs_write_merged_file(const char *path, const cs_sample_format *format, int64_t count, bool labelled,
                          cs_sample_maker *make, void *context, const cs_world *world, cs_error *error) {
    double pixel_bytes = (format->type == CS_STORE_FLOAT16 ? 2.0 : 4.0) * format->channels.count + labelled;
    double bytes = (double)count * format->grid->height * format->grid->width * pixel_bytes;
    cs_replacement replacement = {0};
    bool ok = world->rank > 0 ||
              (cs_replacement_begin(&replacement, path, error) && cs_check_free_space(path, bytes, error));
    char temporary[4096] = "";
    snprintf(temporary, sizeof temporary, "%s", replacement.temporary ? replacement.temporary : "");
    cs_broadcast(temporary, sizeof temporary, 0, world->comm);
    if (cs_world_agree(world, ok, error)) {
        merged_file self = {path, format, world, count,
                            -1,   -1,     -1,    -1,
                            -1,   -1,     -1,    .seconds = cs_alloc((size_t)count, sizeof(double))};
        cs_hdf5_lock();
        ok = fill(&self, temporary, labelled, make, context, error);
        cs_hdf5_unlock();
        free(self.seconds);
    } else {
        ok = false;
    }
    return cs_world_agree(world, world->rank > 0 ? ok : cs_replacement_end(&replacement, ok, error), error);
}
