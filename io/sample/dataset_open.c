// Opening a dataset. One rank lists the folder and reads its index; the ranks share out the files, of which
// they open only those that the index does not cover; and sums of tables tell everyone the result. So a
// rank's memory and messages grow with the number of files alone.
#include "io/sample/dataset.h"

#include "core/base/memory.h"
#include "core/base/numeric.h"
#include "core/networks/network.h"
#include "io/file/files.h"
#include "io/sample/dataset_state.h"
#include "io/sample/input_identity.h"
#include "io/sample/listing.h"
#include "io/sample/repeats.h"
#include "io/sample/window.h"

#include <stdlib.h>
#include <string.h>

enum { NANOSECONDS = 1000000000 }; // in a second

// Of int64_t alone, so that MPI can add them. No steps: unknown, or left out.
typedef struct {
    int64_t steps, height, width, label_sets, indexed;
    cs_data_identity identity;
} record;

typedef struct {
    cs_dataset *dataset;
    cs_listing listing;
    cs_index index;  // on rank 0
    record *records; // for each name
    cs_time **times; // for each name that this rank opened
} opening;

static void share(const cs_dataset *dataset, void *data, size_t bytes) {
    if (dataset->ranks > 1)
        cs_broadcast(data, bytes, 0, dataset->comm);
}

static void add_up(const cs_dataset *dataset, void *table, size_t bytes) {
    if (dataset->ranks > 1)
        cs_allreduce(table, bytes / sizeof(int64_t), MPI_INT64_T, MPI_SUM, dataset->comm);
}

static bool read_origin(cs_dataset *dataset, cs_error *error) {
    char *path = cs_path_join(dataset->folder, CS_STAGE_NAME);
    bool ok = true;
    if (dataset->options.local && cs_is_file(path)) {
        cs_index *origin = &dataset->state->origin;
        *origin = cs_index_read(path);
        cs_mark_repeats(origin->files, origin->samples, origin->count);
        ok = origin->staged || cs_fail(error, "%s: it is damaged; run climseg-data stage again", path);
    }
    free(path);
    return ok;
}

static bool list_files(opening *self, const char *path, cs_error *error) {
    const cs_dataset_options *options = &self->dataset->options;
    char *folder = cs_data_folder(path), *beside = cs_path_join(folder, CS_STATISTICS_NAME);
    if (!options->stats_path || options->stats_path[0])
        self->index = cs_index_read(beside);
    if (!self->index.count && options->stats_path)
        self->index = cs_index_read(options->stats_path);
    free(beside);
    free(folder);
    return cs_list_samples(path, &self->index, options->masks, &self->listing, error);
}

static void keep_first_files(opening *self) {
    int64_t most = self->dataset->options.max_files;
    // In a staged folder the limit applies to the folder of origin, when it is split.
    while (most > 0 && self->listing.count > most && !self->dataset->state->origin.staged)
        free(self->listing.names[--self->listing.count]);
}

static void copy_index(opening *self) {
    self->records = cs_alloc((size_t)self->listing.count, sizeof *self->records);
    self->times = cs_alloc((size_t)self->listing.count, sizeof(cs_time *));
    for (int64_t i = 0; i < self->listing.count; i++) {
        const cs_data_file *known =
            cs_find_data_file(self->index.files, self->index.file_count, self->listing.names[i]);
        if (known)
            self->records[i] =
                (record){known->steps, known->height, known->width, known->label_sets, true, known->identity};
    }
    share(self->dataset, self->records, self->listing.count * sizeof *self->records);
}

static bool check_labels(const cs_dataset *dataset, const char *path, int64_t sets, cs_error *error) {
    if (!dataset->options.need_labels || dataset->options.label_id < sets)
        return true;
    if (sets > 0)
        return cs_fail(error, "%s: it has %lld label sets, so none for --label-id %d; they count from 0",
                       path, (long long)sets, dataset->options.label_id);
    return cs_fail(
        error,
        "%s: it has no labels (LABELS, /climate/labels or a labels-*.h5 beside it); add them, or make "
        "threshold labels with climseg-data label",
        path);
}

// The identity is taken first, so that a change while the header is read shows later.
static bool open_file(opening *self, int64_t i, const char *path, cs_error *error) {
    cs_data_identity identity;
    cs_error unidentified;
    bool identified = cs_identify_input(path, &identity, &unidentified);
    cs_source *source = cs_dataset_open_source(self->dataset, self->listing.names[i], error);
    if (!source)
        return false;
    self->records[i] =
        (record){source->steps, source->grid.height, source->grid.width, source->label_sets, false, identity};
    self->times[i] = source->times;
    source->times = NULL;
    cs_source_close(source);
    if (!identified)
        *error = unidentified;
    return identified;
}

static bool examine(opening *self, int64_t i, cs_error *error) {
    record *entry = &self->records[i];
    char *path = cs_path_join(self->dataset->folder, self->listing.names[i]);
    bool covered = entry->indexed && (entry->label_sets > 0 || !self->dataset->options.need_labels) &&
                   cs_input_is_unchanged(path, &entry->identity);
    bool ok = (covered || open_file(self, i, path, error)) &&
              check_labels(self->dataset, path, entry->label_sets, error);
    free(path);
    return ok;
}

static bool examine_own_files(opening *self, cs_error *error) {
    const cs_dataset *dataset = self->dataset;
    for (int64_t i = 0; i < self->listing.count; i++) {
        if (i % dataset->ranks == dataset->rank) {
            cs_region_tick(dataset->options.observer);
            if (examine(self, i, error))
                continue;
            if (!dataset->options.skip_bad_files)
                return false;
            cs_warn("skipping %s", error->message);
        }
        self->records[i] = (record){0};
    }
    return true;
}

static bool gather_files(opening *self, cs_error *error) {
    cs_dataset *dataset = self->dataset;
    add_up(dataset, self->records, self->listing.count * sizeof *self->records);
    dataset->files = cs_alloc((size_t)self->listing.count, sizeof *dataset->files);
    for (int64_t i = 0; i < self->listing.count; i++) {
        const record *entry = &self->records[i];
        if (entry->steps == 0)
            continue;
        const cs_file_identity *data = &entry->identity.data, *labels = &entry->identity.labels;
        dataset->files[dataset->file_count++] =
            (cs_data_file){cs_copy_text(self->listing.names[i]),
                           dataset->count,
                           (int)entry->steps,
                           (int)entry->height,
                           (int)entry->width,
                           (int)entry->label_sets,
                           data->size + labels->size,
                           CS_MAX(data->modified, labels->modified) / NANOSECONDS,
                           entry->identity};
        dataset->count += entry->steps;
    }
    dataset->skipped_files = self->listing.count - dataset->file_count;
    if (dataset->count > CS_MAX_SAMPLES)
        return cs_fail(error, "%s: it has %lld samples, beyond the limit of %d; divide the folder",
                       dataset->folder, (long long)dataset->count, CS_MAX_SAMPLES);
    return dataset->count > 0 ||
           cs_fail(error, "%s: every file had to be skipped; see why with climseg-data check",
                   dataset->folder);
}

// On rank 0: takes a covered file's times and class counts from the index. Returns whether it has counts.
static bool take_from_index(opening *self, const cs_data_file *file, int64_t (*times)[2]) {
    cs_dataset *dataset = self->dataset;
    const cs_index *index = &self->index;
    int64_t first = cs_find_data_file(index->files, index->file_count, file->name)->first_sample;
    bool counted = index->class_pixels && index->label_id == dataset->options.label_id;
    if (counted && !dataset->state->class_pixels)
        dataset->state->class_pixels = cs_alloc((size_t)dataset->count, CS_MAX_CLASSES * sizeof(int64_t));
    for (int step = 0; step < file->steps; step++) {
        times[step][0] = index->samples[first + step].time.seconds;
        times[step][1] = index->samples[first + step].time.calendar;
        for (int label = 0; counted && label < index->classes; label++) {
            int64_t pixels = index->class_pixels[(first + step) * index->classes + label];
            dataset->state->class_pixels[(file->first_sample + step) * CS_MAX_CLASSES + label] = pixels;
            // A label outside the classes is left for a reading of the file to report.
            counted = pixels == 0 ||
                      (pixels > 0 && pixels <= CS_MAX_GRID_POINTS && label < dataset->options.classes);
        }
    }
    return counted;
}

static void gather_samples(opening *self) {
    cs_dataset *dataset = self->dataset;
    int64_t(*times)[2] = cs_alloc((size_t)dataset->count, sizeof *times);
    bool *counted = dataset->state->counted = cs_alloc((size_t)dataset->file_count, sizeof(bool));
    for (int64_t i = 0, kept = 0; i < self->listing.count; i++) {
        if (self->records[i].steps == 0)
            continue;
        const cs_data_file *file = &dataset->files[kept++];
        if (self->records[i].indexed && dataset->rank == 0)
            counted[kept - 1] = take_from_index(self, file, times + file->first_sample);
        for (int step = 0; self->times[i] && step < file->steps; step++) {
            times[file->first_sample + step][0] = self->times[i][step].seconds;
            times[file->first_sample + step][1] = self->times[i][step].calendar;
        }
    }
    add_up(dataset, times, dataset->count * sizeof *times);
    share(dataset, counted, dataset->file_count * sizeof *counted);
    dataset->samples = cs_alloc((size_t)dataset->count, sizeof *dataset->samples);
    for (int64_t file = 0, i = 0; file < dataset->file_count; file++)
        for (int step = 0; step < dataset->files[file].steps; step++, i++)
            dataset->samples[i] =
                (cs_sample){(int)file, step, {times[i][0], (cs_calendar)times[i][1]}, false};
    free(times);
    dataset->repeats = cs_mark_repeats(dataset->files, dataset->samples, dataset->count);
}

// Each rank opens one file for itself, which is cheaper than thousands of ranks waiting on one.
static bool describe_first_file(cs_dataset *dataset, cs_error *error) {
    cs_source *source = cs_dataset_open_source(dataset, dataset->files[0].name, error);
    if (!source)
        return false;
    dataset->grid = cs_grid_copy(&source->grid);
    dataset->matches = cs_copy_text(source->matches);
    for (int k = 0; k < source->channel_count; k++)
        memcpy(dataset->units[k], source->channels[k].units, CS_CHANNEL_NAME_SIZE);
    cs_source_close(source);
    return true;
}

static bool check_staged_files(const cs_dataset *dataset, cs_error *error) {
    const cs_index *origin = &dataset->state->origin;
    for (int64_t i = 0; i < origin->count && !dataset->options.skip_bad_files; i++) {
        const cs_data_file *wanted = &origin->files[origin->samples[i].file];
        const cs_data_file *found = cs_find_data_file(dataset->files, dataset->file_count, wanted->name);
        if (origin->staged[i] && (!found || found->steps != wanted->steps))
            return cs_fail(error,
                           "%s: the staged file %s is gone or has changed; run climseg-data stage again",
                           dataset->folder, wanted->name);
    }
    return true;
}

static bool fill(opening *self, const char *path, cs_error *error) {
    cs_dataset *dataset = self->dataset;
    if (!cs_dataset_agree(dataset, dataset->rank > 0 || list_files(self, path, error), error))
        return false;
    if (dataset->ranks > 1)
        cs_listing_broadcast(&self->listing, dataset->comm);
    dataset->folder = cs_copy_text(self->listing.folder);
    if (!cs_dataset_agree(dataset, !cs_is_folder(path) || read_origin(dataset, error), error))
        return false;
    keep_first_files(self);
    copy_index(self);
    if (!cs_dataset_agree(dataset, examine_own_files(self, error), error) ||
        !cs_dataset_agree(dataset, gather_files(self, error), error))
        return false;
    gather_samples(self);
    return cs_dataset_agree(dataset,
                            check_staged_files(dataset, error) && describe_first_file(dataset, error) &&
                                (dataset->window == 1 || cs_dataset_link_steps(dataset, error)),
                            error);
}

cs_dataset *cs_dataset_open(const char *path, const cs_dataset_options *options, const cs_world *world,
                            cs_error *error) {
    cs_dataset *dataset = cs_alloc(1, sizeof *dataset);
    dataset->state = cs_alloc(1, sizeof *dataset->state);
    pthread_mutex_init(&dataset->state->mutex, NULL);
    if (options->channels)
        dataset->channels = *options->channels;
    dataset->options = *options;
    dataset->options.channels = &dataset->channels;
    dataset->options.classes = options->classes ? options->classes : 3;
    dataset->options.stats_path = dataset->state->stats_path =
        options->stats_path ? cs_copy_text(options->stats_path) : NULL;
    dataset->window = CS_MAX(options->window, 1);
    dataset->world = world;
    dataset->comm = !world ? MPI_COMM_NULL : options->local ? world->node_comm : world->comm;
    dataset->rank = !world ? 0 : options->local ? world->node_rank : world->rank;
    dataset->ranks = !world ? 1 : options->local ? world->node_size : world->size;
    dataset->state->chunks = cs_chunk_cache_create(options->chunk_cache_bytes
                                                       ? options->chunk_cache_bytes
                                                       : cs_chunk_cache_share(world ? world->node_size : 1));

    opening self = {.dataset = dataset};
    bool ok = fill(&self, path, error);
    for (int64_t i = 0; self.times && i < self.listing.count; i++)
        free(self.times[i]);
    free(self.times);
    free(self.records);
    cs_listing_free(&self.listing);
    cs_index_free(&self.index);
    if (!ok)
        cs_dataset_close(dataset);
    return ok ? dataset : NULL;
}
