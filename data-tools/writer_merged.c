// Rank 0 makes the whole file but for the samples' values, which have fixed places in it. The ranks write
// those without HDF5, so a kill or a full disk spoils nothing that is there, and no rank waits for a failed
// one.
#include "data-tools/writer_merged.h"

#include "config.h"
#include "core/base/memory.h"
#include "core/base/numeric.h"
#include "core/base/progress.h"
#include "core/net/objective.h"
#include "io/file/files.h"
#include "io/file/hdf5_output.h"
#include "io/file/resume_log.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { DATA, STATISTICS, LABELS, PACKING, PARTS };

// A record of the resume log.
typedef struct {
    int64_t done, file_size;
    struct {
        int64_t offset, sample_bytes; // no bytes if the file lacks this part
    } parts[PARTS];
} milestone;

typedef struct {
    const cs_merged_plan *plan;
    const cs_world *world;
    milestone state;
    int descriptor;
    // On rank 0.
    cs_replacement replacement;
    cs_resume_log *log;
} merged_file;

static bool create_part(merged_file *self, hid_t file, int part, const char *name, hid_t type, int rank,
                        const hsize_t *shape) {
    hid_t space = H5Screate_simple(rank, shape, NULL), creation = H5Pcreate(H5P_DATASET_CREATE);
    H5Pset_alloc_time(creation, H5D_ALLOC_TIME_EARLY);
    H5Pset_fill_time(creation, H5D_FILL_TIME_NEVER);
    H5Pset_obj_track_times(creation, false);
    hid_t dataset = H5Dcreate2(file, name, type, space, H5P_DEFAULT, creation, H5P_DEFAULT);
    const haddr_t offset = H5Dget_offset(dataset);
    self->state.parts[part].offset = (int64_t)offset;
    self->state.parts[part].sample_bytes = (int64_t)(H5Dget_storage_size(dataset) / shape[0]);
    cs_hdf5_close(creation);
    cs_hdf5_close(space);
    return cs_hdf5_close(dataset) && offset != HADDR_UNDEF;
}

static bool describe(const cs_merged_plan *plan, hid_t file) {
    double *seconds = cs_alloc((size_t)plan->count, sizeof *seconds);
    cs_calendar calendar = CS_NO_TIME;
    for (int64_t sample = 0; sample < plan->count; sample++) {
        const cs_time time = plan->times[sample];
        seconds[sample] = time.calendar ? (double)time.seconds : NAN;
        calendar = time.calendar ? time.calendar : calendar;
    }
    const bool ok = cs_write_description(file, plan->format, seconds, plan->count, calendar);
    free(seconds);
    return ok;
}

static bool lay_out(merged_file *self, hid_t file) {
    const cs_sample_format *format = self->plan->format;
    const hsize_t count = (hsize_t)self->plan->count, channels = (hsize_t)format->channels.count;
    const hsize_t height = (hsize_t)format->grid->height, width = (hsize_t)format->grid->width;
    cs_hdf5_close(H5Gcreate2(file, "/climate", H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT));
    const hid_t type = cs_stored_hdf5_type(format);
    const bool ok =
        create_part(self, file, DATA, "/climate/data", type, 4,
                    (hsize_t[]){count, channels, height, width}) &&
        create_part(self, file, STATISTICS, "/climate/stats", H5T_NATIVE_DOUBLE, 3,
                    (hsize_t[]){count, channels, CS_STATISTICS_COLUMNS}) &&
        (!self->plan->labelled || create_part(self, file, LABELS, "/climate/labels", H5T_NATIVE_UINT8, 3,
                                              (hsize_t[]){count, height, width})) &&
        (format->type != CS_STORE_FLOAT16 ||
         create_part(self, file, PACKING, "/climate/packing", H5T_NATIVE_FLOAT, 3,
                     (hsize_t[]){count, channels, 2})) &&
        describe(self->plan, file);
    cs_hdf5_close(type);
    return ok;
}

static int64_t size_of(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 ? status.st_size : -1;
}

static bool create(merged_file *self, cs_error *error) {
    const char *temporary = self->replacement.temporary, *path = self->plan->path;
    int failure = 0;
    cs_hdf5_lock();
    const hid_t file = cs_hdf5_output_create(temporary, &failure);
    bool ok = file >= 0 && lay_out(self, file);
    ok = cs_hdf5_close(file) && ok;
    cs_hdf5_unlock();
    self->state.file_size = size_of(temporary);
    if (failure)
        return cs_fail_to_write(path, failure, error);
    return ok || cs_fail(error, "cannot write %s: HDF5 could not build it; ask for more memory", path);
}

static bool resume(merged_file *self, const char *recipe) {
    const int64_t records = cs_resume_log_count(self->plan->path, recipe);
    cs_error ignored;
    self->log = records ? cs_resume_log_open(self->plan->path, recipe, records, &ignored) : NULL;
    bool ok = self->log != NULL;
    for (int64_t i = 0; ok && i < records; i++) {
        size_t bytes;
        milestone *record = cs_resume_log_read(self->log, &bytes, &ignored);
        ok = record && bytes == sizeof *record;
        if (ok)
            self->state = *record;
        free(record);
    }
    if (ok && self->state.file_size == size_of(self->replacement.temporary))
        return true;
    cs_resume_log_close(self->log, true);
    self->log = NULL;
    self->state = (milestone){0};
    return false;
}

// On rank 0. An earlier log goes before the file that it describes is touched.
static bool begin(merged_file *self, cs_error *error) {
    const cs_merged_plan *plan = self->plan;
    const cs_sample_format *format = plan->format;
    if (!cs_replacement_resume(&self->replacement, plan->path, error))
        return false;
    char *recipe = cs_format(PACKAGE_STRING " %s, %lld samples as %s", format->recipe, (long long)plan->count,
                             cs_stored_type_names[format->type]);
    const bool ok = resume(self, recipe) ||
                    ((self->log = cs_resume_log_open(plan->path, recipe, 0, error)) && create(self, error));
    free(recipe);
    double sample_bytes = 0;
    for (int part = 0; part < PARTS; part++)
        sample_bytes += (double)self->state.parts[part].sample_bytes;
    return ok && cs_check_free_space(self->replacement.target ? self->replacement.target
                                                              : self->replacement.temporary,
                                     sample_bytes * (double)(plan->count - self->state.done), error);
}

// Write-only, so that a network file system never writes back a page's stale bytes of another rank's sample.
static bool open_on_all_ranks(merged_file *self, cs_error *error) {
    char temporary[PATH_MAX] = "";
    if (self->world->rank == 0)
        snprintf(temporary, sizeof temporary, "%s", self->replacement.temporary);
    cs_broadcast(temporary, sizeof temporary, 0, self->world->comm);
    cs_broadcast(&self->state, sizeof self->state, 0, self->world->comm);
    self->descriptor = open(temporary, O_WRONLY | O_CLOEXEC);
    return cs_world_agree(
        self->world,
        self->descriptor >= 0 ||
            cs_fail(error, "cannot write %s on rank %d: %s; choose an --output that all nodes share",
                    self->plan->path, self->world->rank, strerror(errno)),
        error);
}

static bool write_sample(const merged_file *self, int64_t sample, const cs_sample_values *room,
                         cs_error *error) {
    const cs_merged_plan *plan = self->plan;
    cs_sample_values made = *room;
    memset(room->labels, CS_UNLABELLED, (size_t)plan->format->grid->height * plan->format->grid->width);
    if (!plan->make(plan->context, sample, &made, error))
        return false;
    cs_stored_sample stored;
    cs_store_sample(plan->format, made.fields, &stored);
    const void *values[PARTS] = {stored.data, stored.statistics, room->labels, stored.packing};
    bool ok = true;
    for (int part = 0; ok && part < PARTS; part++) {
        const int64_t bytes = self->state.parts[part].sample_bytes;
        ok = cs_write_all_at(self->descriptor, values[part], (size_t)bytes,
                             self->state.parts[part].offset + sample * bytes) ||
             cs_fail_to_write(plan->path, errno, error);
    }
    free(stored.halves);
    return ok;
}

static bool sync_samples(const merged_file *self, cs_error *error) {
    return cs_world_agree(self->world,
                          cs_sync_data(self->descriptor) || cs_fail_to_write(self->plan->path, errno, error),
                          error);
}

static bool keep_progress(merged_file *self, cs_error *error) {
    return sync_samples(self, error) &&
           cs_world_agree(self->world,
                          self->world->rank > 0 ||
                              (cs_resume_log_add(self->log, &self->state, sizeof self->state, error) &&
                               cs_resume_log_sync(self->log, error)),
                          error);
}

static bool write_samples(merged_file *self, cs_error *error) {
    const cs_merged_plan *plan = self->plan;
    const cs_world *world = self->world;
    cs_sample_values room;
    bool ok = cs_world_agree(world, cs_sample_values_create(plan->format, world, &room, error), error);
    cs_progress progress = cs_progress_start(world->rank == 0, "writing", self->state.done, plan->count);
    enum { GO_ON, KEEP_PROGRESS, STOP };
    int next = GO_ON;
    for (double kept_at = cs_now(); ok && next != STOP && self->state.done < plan->count;) {
        const int64_t sample = self->state.done + world->rank;
        ok = cs_world_agree(world, sample >= plan->count || write_sample(self, sample, &room, error), error);
        self->state.done = CS_MIN(self->state.done + world->size, plan->count);
        next = cs_now() - kept_at >= CS_RESUME_SYNC_S ? KEEP_PROGRESS : GO_ON;
        if (plan->supervisor && cs_supervisor_wants_stop(plan->supervisor))
            next = STOP;
        cs_allreduce(&next, 1, MPI_INT, MPI_MAX, world->comm);
        if (ok && next != GO_ON) {
            ok = keep_progress(self, error);
            kept_at = cs_now();
        }
        cs_progress_update(&progress, self->state.done, NULL);
    }
    cs_progress_clear(&progress);
    cs_sample_values_free(&room);
    return ok && sync_samples(self, error);
}

// On rank 0.
static bool end(merged_file *self, bool ok, cs_error *error) {
    if (ok && self->state.done == self->plan->count) {
        ok = cs_replacement_end(&self->replacement, true, error);
        cs_resume_log_close(self->log, true);
    } else if (cs_resume_log_close(self->log, !self->replacement.target)) {
        cs_replacement_suspend(&self->replacement);
    } else {
        cs_replacement_end(&self->replacement, false, error);
    }
    return ok;
}

bool cs_write_merged_file(const cs_merged_plan *plan, const cs_world *world, int64_t *kept, cs_error *error) {
    merged_file self = {.plan = plan, .world = world, .descriptor = -1};
    bool ok = cs_world_agree(world, world->rank > 0 || begin(&self, error), error) &&
              open_on_all_ranks(&self, error);
    *kept = self.state.done;
    ok = ok && write_samples(&self, error);
    if (self.descriptor >= 0)
        close(self.descriptor);
    if (!cs_world_agree(world, world->rank > 0 ? ok : end(&self, ok, error), error))
        return false;
    return self.state.done == plan->count ||
           cs_supervisor_report_stop(plan->supervisor, self.state.done, plan->count, error);
}
