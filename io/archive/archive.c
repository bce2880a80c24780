#include "io/archive/archive.h"

#include "core/base/random.h"
#include "core/base/sorting.h"
#include "core/networks/network.h"
#include "io/archive/input_identity.h"
#include "io/archive/mask_name.h"
#include "io/file/files.h"
#include "io/file/index_cache.h"
#include "io/format/memory.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum { NANOSECONDS = 1000000000 }; // in a second
enum { LEAST_CACHED_FILES = 200 }; // fewer are opened in about a second

// These are of int64_t alone, so that MPI can add them. A record without steps is unknown, or left out.
typedef struct {
    int64_t steps, height, width, label_sets, indexed;
    cs_data_identity identity;
    cs_file_traits traits;
} record;

typedef struct {
    int64_t seconds, calendar, interval;
} step_record;

enum { INDEXES = 2 }; // beside the data, and in the cache

typedef struct {
    cs_data_archive *archive;
    const cs_channels *channels;
    cs_listing listing;
    cs_index known[INDEXES]; // on rank 0
    const bool *reopened;    // by name, when refining: the others are taken on trust
    record *records;         // by name; `indexed` counts the index from 1
    step_record **steps;     // for each name that this rank opened
} opening;

static void share(const cs_data_archive *archive, void *data, size_t bytes) {
    if (archive->ranks > 1)
        cs_broadcast(data, bytes, 0, archive->comm);
}

static void add_up(const cs_data_archive *archive, void *table, size_t bytes) {
    if (archive->ranks > 1)
        cs_allreduce(table, bytes / sizeof(int64_t), MPI_INT64_T, MPI_SUM, archive->comm);
}

bool cs_data_archive_agree(const cs_data_archive *archive, bool ok, cs_error *error) {
    return (!archive->world || cs_world_agree(archive->world, ok, error)) && ok;
}

char *cs_data_archive_locate(const cs_data_archive *archive, const char *name) {
    return cs_path_join(archive->selection.reading.memory ? "" : archive->folder, name);
}

char *cs_data_archive_path(const cs_data_archive *archive, int64_t file) {
    return cs_data_archive_locate(archive, archive->index.files[file].name);
}

cs_source *cs_data_archive_source(const cs_data_archive *archive, const char *name,
                                  const cs_channels *channels, cs_source_detail detail, cs_error *error) {
    char *path = cs_data_archive_locate(archive, name);
    cs_source *source;
    int attempt = 0;
    do {
        errno = 0;
        source = cs_source_open(path, channels, &archive->selection.reading, detail, error);
    } while (!source && cs_errno_may_pass(errno) && cs_retry_pause(++attempt));
    free(path);
    return source;
}

static int64_t key_of_reading(const cs_reading *reading) {
    cs_file_identity mesh = {0};
    if (reading->mesh)
        cs_file_identify(reading->mesh, &mesh, &(cs_error){0});
    return (int64_t)((reading->labels ? cs_name_key(reading->labels) : 0) ^
                     (reading->mesh ? cs_identity_key(&mesh) : 0));
}

// The caller frees it. It may be NULL.
static char *cached_index_path(const cs_data_archive *archive) {
    const cs_selection *selection = &archive->selection;
    uint64_t key = cs_random_key((uint64_t)archive->index.reading, 2 * selection->recursive + archive->masks);
    for (int i = 0; i < selection->count; i++) {
        char *real = realpath(selection->paths[i], NULL);
        key = cs_random_key(key, cs_name_key(real ? real : ""));
        free(real);
    }
    return cs_cached_index_path(key, ".h5");
}

static cs_index read_index(const cs_data_archive *archive, const char *path) {
    cs_index index = path ? cs_index_read(path) : (cs_index){0};
    if (index.reading != archive->index.reading)
        cs_index_free(&index);
    return index;
}

static bool list_files(opening *self, cs_error *error) {
    const cs_data_archive *archive = self->archive;
    if (archive->selection.reading.memory) {
        self->listing = (cs_listing){cs_copy_text(CS_MEMORY_NAME), 1, cs_alloc(1, sizeof(char *))};
        self->listing.names[0] = cs_copy_text(CS_MEMORY_NAME);
        return true;
    }
    char *beside = cs_statistics_beside(&archive->selection), *cached = cached_index_path(archive);
    if (!archive->stats_path || archive->stats_path[0]) {
        self->known[0] = read_index(archive, beside);
        if (!self->known[0].count)
            self->known[0] = read_index(archive, archive->stats_path);
        self->known[1] = read_index(archive, cached);
    }
    free(cached);
    free(beside);
    return cs_list_samples(&archive->selection, &self->known[!self->known[0].count], archive->masks,
                           &self->listing, error);
}

// Of two entries, that for the later state of the file. That beside the data has the class counts.
static void copy_indexes(opening *self) {
    self->records = cs_alloc((size_t)self->listing.count, sizeof *self->records);
    self->steps = cs_alloc((size_t)self->listing.count, sizeof(step_record *));
    for (int64_t i = 0; i < self->listing.count; i++) {
        for (int which = 0; which < INDEXES; which++) {
            const cs_data_file *known = cs_find_data_file(
                self->known[which].files, self->known[which].file_count, self->listing.names[i]);
            if (known && (!self->records[i].indexed ||
                          known->identity.data.modified > self->records[i].identity.data.modified))
                self->records[i] = (record){known->steps, known->height,   known->width, known->label_sets,
                                            which + 1,    known->identity, known->traits};
        }
    }
    share(self->archive, self->records, self->listing.count * sizeof *self->records);
}

static step_record step_record_of(cs_time time, cs_interval interval) {
    return (step_record){time.seconds, time.calendar, (int64_t)interval.before << 32 | interval.after};
}

// The identity is taken first, so that a change while the header is read shows later.
static bool open_file(opening *self, int64_t i, const char *path, cs_error *error) {
    cs_data_identity identity = {0};
    cs_error unidentified;
    const bool identified =
        self->archive->selection.reading.memory || cs_identify_input(path, &identity, &unidentified);
    cs_source *source =
        cs_data_archive_source(self->archive, self->listing.names[i], self->channels, CS_OPTIONAL, error);
    if (!source)
        return false;
    const cs_file_traits traits = {(int64_t)(cs_name_key(source->inventory) >> 1),
                                   source->depends_on_channels, source->mesh != NULL, source->run};
    self->records[i] = (record){
        source->steps, source->grid.height, source->grid.width, source->label_sets, 0, identity, traits};
    self->steps[i] = cs_alloc((size_t)source->steps, sizeof(step_record));
    for (int step = 0; step < source->steps; step++)
        self->steps[i][step] = step_record_of(source->times[step],
                                              source->intervals ? source->intervals[step] : (cs_interval){0});
    cs_source_close(source);
    if (!identified)
        *error = unidentified;
    return identified;
}

static bool examine(opening *self, int64_t i, cs_error *error) {
    const record *entry = &self->records[i];
    char *path = cs_path_join(self->archive->folder, self->listing.names[i]);
    const bool covered =
        self->reopened ? !self->reopened[i] : entry->indexed && cs_input_is_unchanged(path, &entry->identity);
    const bool ok = covered || open_file(self, i, path, error);
    free(path);
    return ok;
}

static bool examine_own_files(opening *self, cs_error *error) {
    const cs_data_archive *archive = self->archive;
    for (int64_t i = 0; i < self->listing.count; i++) {
        if (i % archive->ranks == archive->rank) {
            cs_region_tick(archive->observer);
            if (examine(self, i, error))
                continue;
            if (!archive->skip_bad_files)
                return false;
            cs_warn("skipping %s", error->message);
        }
        self->records[i] = (record){0};
    }
    return true;
}

static bool gather_files(opening *self, cs_error *error) {
    cs_data_archive *archive = self->archive;
    cs_index *index = &archive->index;
    add_up(archive, self->records, self->listing.count * sizeof *self->records);
    index->files = cs_alloc((size_t)self->listing.count, sizeof *index->files);
    for (int64_t i = 0; i < self->listing.count; i++) {
        const record *entry = &self->records[i];
        if (entry->steps == 0)
            continue;
        const cs_file_identity *data = &entry->identity.data, *labels = &entry->identity.labels;
        index->files[index->file_count++] =
            (cs_data_file){cs_copy_text(self->listing.names[i]),
                           index->count,
                           (int)entry->steps,
                           (int)entry->height,
                           (int)entry->width,
                           (int)entry->label_sets,
                           data->size + labels->size,
                           CS_MAX(data->modified, labels->modified) / NANOSECONDS,
                           entry->identity,
                           entry->traits,
                           cs_mask_stem(cs_path_name(self->listing.names[i]))};
        index->count += entry->steps;
    }
    archive->skipped_files += self->listing.count - index->file_count;
    if (index->count > CS_MAX_SAMPLES)
        return cs_fail(error, "%s: it has %lld samples, beyond the limit of %d; divide the folder",
                       archive->folder, (long long)index->count, CS_MAX_SAMPLES);
    return index->count > 0 ||
           cs_fail(error, "%s: every file had to be skipped; see why with climseg-data check",
                   archive->folder);
}

// On rank 0: takes a covered file's steps and class counts from an index. Returns whether it has counts.
static bool take_from_index(cs_index *index, const cs_data_file *file, const cs_index *known,
                            step_record *steps) {
    const int64_t first = cs_find_data_file(known->files, known->file_count, file->name)->first_sample;
    for (int step = 0; step < file->steps; step++)
        steps[step] =
            step_record_of(known->samples[first + step].time, known->samples[first + step].interval);
    if (!known->class_pixels)
        return false;
    if (!index->class_pixels) {
        index->classes = known->classes;
        index->label_id = known->label_id;
        index->class_pixels = cs_alloc((size_t)index->count * index->classes, sizeof(int64_t));
    }
    memcpy(index->class_pixels + file->first_sample * index->classes,
           known->class_pixels + first * index->classes,
           (size_t)file->steps * index->classes * sizeof(int64_t));
    return true;
}

static void gather_steps(opening *self, const bool *were_counted) {
    cs_data_archive *archive = self->archive;
    cs_index *index = &archive->index;
    step_record *steps = cs_alloc((size_t)index->count, sizeof *steps);
    archive->counted = cs_alloc((size_t)index->file_count, sizeof(bool));
    for (int64_t i = 0, kept = 0; i < self->listing.count; i++) {
        if (self->records[i].steps == 0)
            continue;
        const cs_data_file *file = &index->files[kept++];
        if (self->records[i].indexed && archive->rank == 0)
            archive->counted[kept - 1] =
                take_from_index(index, file, &self->known[self->records[i].indexed - 1],
                                steps + file->first_sample) &&
                (!were_counted || were_counted[i]);
        if (self->steps[i])
            memcpy(steps + file->first_sample, self->steps[i], (size_t)file->steps * sizeof *steps);
    }
    add_up(archive, steps, index->count * sizeof *steps);
    index->samples = cs_alloc((size_t)index->count, sizeof *index->samples);
    for (int64_t file = 0, i = 0; file < index->file_count; file++)
        for (int step = 0; step < index->files[file].steps; step++, i++)
            index->samples[i] = (cs_sample){(int)file,
                                            step,
                                            {steps[i].seconds, (cs_calendar)steps[i].calendar},
                                            false,
                                            {(int32_t)(steps[i].interval >> 32), (int32_t)steps[i].interval}};
    free(steps);
}

static void sort_into_kinds(cs_data_archive *archive) {
    const cs_index *index = &archive->index;
    int64_t *kinds = cs_alloc((size_t)index->file_count, sizeof *kinds);
    for (int64_t file = 0; file < index->file_count; file++)
        kinds[file] = index->files[file].traits.kind;
    const size_t count = cs_sort_distinct(kinds, (size_t)index->file_count);
    int *numbers = cs_alloc(count, sizeof *numbers); // from 1, in the order of their first files
    archive->kind_of = cs_alloc((size_t)index->file_count, sizeof(int));
    archive->examples = cs_alloc(count, sizeof(int));
    for (int file = 0; file < index->file_count; file++) {
        int *number = &numbers[cs_sorted_place(kinds, count, index->files[file].traits.kind)];
        if (!*number) {
            archive->examples[archive->kind_count] = file;
            *number = ++archive->kind_count;
        }
        archive->kind_of[file] = *number - 1;
    }
    free(numbers);
    free(kinds);
}

static int compare_stems(const void *a, const void *b) {
    const cs_data_file *first = *(cs_data_file *const *)a, *second = *(cs_data_file *const *)b;
    const int order = strcmp(first->stem, second->stem);
    return order ? order
                 : (first->traits.kind > second->traits.kind) - (first->traits.kind < second->traits.kind);
}

// 2000/prw.nc and 2001/prw.nc get the stems 2000_prw and 2001_prw.
static void qualify_stems(const cs_index *index) {
    cs_data_file **files = cs_alloc((size_t)index->file_count, sizeof(cs_data_file *));
    for (int64_t i = 0; i < index->file_count; i++)
        files[i] = &index->files[i];
    qsort((void *)files, (size_t)index->file_count, sizeof(cs_data_file *), compare_stems);
    for (int64_t first = 0, end = 0; first < index->file_count; first = end) {
        while (end < index->file_count && compare_stems((void *)&files[first], (void *)&files[end]) == 0)
            end++;
        for (int64_t i = first; end - first > 1 && i < end; i++) {
            free(files[i]->stem);
            files[i]->stem = cs_mask_stem(files[i]->name + strspn(files[i]->name, "./"));
            for (char *slash = files[i]->stem; (slash = strchr(slash, '/'));)
                *slash = '_';
        }
    }
    free((void *)files);
}

static bool build(opening *self, const bool *were_counted, cs_error *error) {
    cs_data_archive *archive = self->archive;
    copy_indexes(self);
    if (!cs_data_archive_agree(archive, examine_own_files(self, error), error) ||
        !cs_data_archive_agree(archive, gather_files(self, error), error))
        return false;
    gather_steps(self, were_counted);
    sort_into_kinds(archive);
    qualify_stems(&archive->index);
    return true;
}

static void end_opening(opening *self) {
    for (int64_t i = 0; self->steps && i < self->listing.count; i++)
        free(self->steps[i]);
    free((void *)self->steps);
    free(self->records);
    cs_listing_free(&self->listing);
    for (int which = 0; which < INDEXES; which++)
        cs_index_free(&self->known[which]);
}

static bool write_index(const char *path, const void *index) {
    cs_index uncounted = *(const cs_index *)index;
    uncounted.class_pixels = NULL;
    cs_error ignored;
    const hid_t file = cs_hdf5_create_in_memory(&ignored);
    return file >= 0 && cs_hdf5_save(file, cs_index_write(file, &uncounted), path, &ignored);
}

static void keep_index(const opening *self) {
    int64_t opened = 0;
    for (int64_t i = 0; i < self->listing.count; i++)
        opened += self->records[i].steps && !self->records[i].indexed;
    if (opened < LEAST_CACHED_FILES || self->archive->rank > 0 || self->archive->cut_short)
        return;
    char *path = cached_index_path(self->archive);
    cs_cached_index_save(path, write_index, &self->archive->index);
    free(path);
}

bool cs_data_archive_open(cs_data_archive *archive, const cs_channels *channels, int64_t most_files,
                          cs_error *error) {
    opening self = {archive, .channels = channels};
    archive->index.reading = key_of_reading(&archive->selection.reading);
    bool ok = cs_data_archive_agree(archive, archive->rank > 0 || list_files(&self, error), error);
    if (ok) {
        if (archive->ranks > 1)
            cs_listing_broadcast(&self.listing, archive->comm);
        archive->folder = cs_copy_text(self.listing.folder);
        archive->cut_short = most_files > 0 && self.listing.count > most_files;
        while (archive->cut_short && self.listing.count > most_files)
            free(self.listing.names[--self.listing.count]);
        ok = build(&self, NULL, error);
    }
    if (ok)
        keep_index(&self);
    end_opening(&self);
    return ok;
}

static void forget_files(cs_data_archive *archive) {
    const int64_t reading = archive->index.reading;
    cs_index_free(&archive->index);
    archive->index.reading = reading;
    free(archive->counted);
    free(archive->kind_of);
    free(archive->examples);
    archive->counted = NULL;
    archive->kind_of = archive->examples = NULL;
    archive->kind_count = 0;
}

bool cs_data_archive_refine(cs_data_archive *archive, const cs_channels *channels, const bool *wanted,
                            cs_error *error) {
    const int64_t count = archive->index.file_count;
    bool *reopened = cs_alloc((size_t)count, sizeof *reopened), any = false;
    for (int64_t file = 0; file < count; file++)
        any |= reopened[file] =
            archive->index.files[file].traits.depends_on_channels && wanted[archive->kind_of[file]];
    // Nodes with their own files must all take part.
    if (archive->world)
        cs_allreduce(&any, 1, MPI_C_BOOL, MPI_LOR, archive->world->comm);
    if (!any) {
        free(reopened);
        return true;
    }
    opening self = {archive,
                    channels,
                    {NULL, count, cs_alloc((size_t)count, sizeof(char *))},
                    {archive->index},
                    .reopened = reopened};
    for (int64_t file = 0; file < count; file++)
        self.listing.names[file] = cs_copy_text(archive->index.files[file].name);
    bool *were_counted = archive->counted;
    archive->index = (cs_index){.reading = archive->index.reading};
    archive->counted = NULL;
    forget_files(archive);
    const bool ok = build(&self, were_counted, error);
    end_opening(&self);
    free(were_counted);
    free(reopened);
    return ok;
}

void cs_data_archive_close(cs_data_archive *archive) {
    forget_files(archive);
    free(archive->folder);
    archive->folder = NULL;
    archive->skipped_files = 0;
}
