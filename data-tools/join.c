#include "data-tools/join.h"

#include "core/base/memory.h"
#include "core/base/numeric.h"
#include "core/base/progress.h"
#include "io/layout/source.h"
#include "io/output/mask_file.h"
#include "io/sample/repeats.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    cs_time time;
    cs_file_step piece;
} entry;

typedef struct {
    char *stem;
    int file;
} named_labels;

typedef struct {
    cs_join *join;
    const cs_channels *channels;
    const cs_world *world;
    int *steps;     // (files)
    uint8_t *holds; // (files, parts)
    int64_t count;
    entry *entries; // every step of every file, by time; those without one come first
    int64_t undated;
    cs_dated_file *files;
    const cs_sample **samples; // (files), then (steps)
    named_labels *label_files; // those that hold labels, by stem
    int64_t label_file_count, repeats;
    const entry *first_repeat;
} joiner;

static int compare_entries(const void *a, const void *b) {
    const entry *first = a, *second = b;
    int order = cs_time_compare(first->time, second->time);
    return order                                     ? order
           : first->piece.file != second->piece.file ? first->piece.file - second->piece.file
                                                     : first->piece.step - second->piece.step;
}

static void list_entries(joiner *self, cs_dataset *const *inputs, int input_count) {
    cs_join *join = self->join;
    int64_t files = 0, samples = 0;
    for (int i = 0; i < input_count; i++) {
        files += inputs[i]->file_count;
        samples += inputs[i]->count;
    }
    join->paths = cs_alloc((size_t)files, sizeof(char *));
    self->steps = cs_alloc((size_t)files, sizeof *self->steps);
    self->entries = cs_alloc((size_t)samples, sizeof *self->entries);
    self->files = cs_alloc((size_t)files, sizeof *self->files);
    self->samples = cs_alloc((size_t)files, sizeof(cs_sample *));
    for (int i = 0; i < input_count; i++) {
        const cs_dataset *input = inputs[i];
        for (const cs_sample *sample = input->samples; sample < input->samples + input->count; sample++) {
            self->entries[self->count++] =
                (entry){sample->time, {(int)join->file_count + sample->file, sample->step}};
            self->undated += sample->time.calendar == CS_NO_TIME;
        }
        for (int64_t file = 0; file < input->file_count; file++) {
            self->files[join->file_count] = cs_dated_file_of(&input->files[file], input->samples);
            self->samples[join->file_count] = input->samples + input->files[file].first_sample;
            self->steps[join->file_count] = input->files[file].steps;
            join->paths[join->file_count++] = cs_dataset_path(input, file);
        }
    }
    qsort(self->entries, (size_t)self->count, sizeof *self->entries, compare_entries);
}

static bool look_into_file(joiner *self, int64_t file, cs_error *error) {
    const char *path = self->join->paths[file];
    cs_source *source = cs_source_open(path, self->channels, CS_OPTIONAL, error);
    if (!source)
        return false;
    uint8_t *holds = self->holds + file * self->join->parts;
    for (int k = 0; k < source->channel_count; k++)
        holds[k] = source->channels[k].plane.array != NULL;
    holds[source->channel_count] = source->label_sets > 0;
    bool ok =
        source->steps == self->steps[file] || !memchr(holds, 1, (size_t)self->join->parts) ||
        cs_fail(error, "%s: its variables have different time axes; save those wanted in a file of their own",
                path);
    cs_source_close(source);
    return ok;
}

static bool look_into_files(joiner *self, cs_error *error) {
    const cs_world *world = self->world;
    int64_t files = self->join->file_count;
    self->holds = cs_alloc((size_t)files, (size_t)self->join->parts);
    cs_progress progress = cs_progress_start(world->rank == 0, "matching", 0, files);
    bool ok = true;
    for (int64_t file = world->rank; ok && file < files; file += world->size) {
        cs_progress_update(&progress, file, NULL);
        ok = look_into_file(self, file, error);
    }
    cs_progress_clear(&progress);
    cs_allreduce(self->holds, (size_t)files * self->join->parts, MPI_UINT8_T, MPI_BOR, world->comm);
    return cs_world_agree(world, ok, error);
}

static bool holds(const joiner *self, const entry *candidate, int part) {
    return self->holds[(int64_t)candidate->piece.file * self->join->parts + part];
}

static bool is_static(const joiner *self, const entry *candidate) {
    return candidate->time.calendar == CS_NO_TIME && self->steps[candidate->piece.file] == 1;
}

static bool fail_absent(const joiner *self, int part, cs_error *error) {
    cs_source *first = cs_source_open(self->join->paths[0], NULL, CS_PLAIN, error);
    if (first)
        cs_error_set(error, CS_EXIT_FAILED,
                     "no input has the channel %s; add its files, or change --channels. %s has: %s",
                     self->channels->names[part], self->join->paths[0], first->inventory);
    cs_source_close(first);
    return false;
}

// The first channel that varies in time, or else the first.
static bool choose_anchor(const joiner *self, int *anchor, cs_error *error) {
    *anchor = -1;
    for (int part = 0; part < self->channels->count; part++) {

        bool found = false, varies = false;
        for (int64_t i = 0; i < self->count; i++) {
            found |= holds(self, &self->entries[i], part);
            varies |= holds(self, &self->entries[i], part) && !is_static(self, &self->entries[i]);
        }
        if (!found)
            return fail_absent(self, part, error);

        *anchor = *anchor < 0 && varies ? part : *anchor;
    }
    *anchor = CS_MAX(*anchor, 0);
    return true;
}

static int compare_stems(const void *a, const void *b) {
    return strcmp(((const named_labels *)a)->stem, ((const named_labels *)b)->stem);
}

static void list_label_files(joiner *self) {
    const cs_join *join = self->join;
    self->label_files = cs_alloc((size_t)join->file_count, sizeof *self->label_files);
    for (int file = 0; file < join->file_count; file++)
        if (self->holds[(file + 1) * (int64_t)join->parts - 1])
            self->label_files[self->label_file_count++] =
                (named_labels){cs_mask_stem(self->files[file].file->name), file};
    qsort(self->label_files, (size_t)self->label_file_count, sizeof *self->label_files, compare_stems);
}

// The same step of the only file of labels with the anchor's name, as X.mask.nc is for X.nc, unless their
// times differ.
static cs_file_step labels_by_name(const joiner *self, const entry *anchor) {
    named_labels wanted = {.stem = cs_mask_stem(self->files[anchor->piece.file].file->name)};
    const named_labels *all = self->label_files, *end = all + self->label_file_count;
    const named_labels *found =
        bsearch(&wanted, all, (size_t)self->label_file_count, sizeof *all, compare_stems);
    bool fits = found && (found == all || compare_stems(found - 1, found)) &&
                (found + 1 == end || compare_stems(found, found + 1)) &&
                self->steps[found->file] == self->steps[anchor->piece.file];
    free(wanted.stem);
    if (fits) {
        cs_time time = self->samples[found->file][anchor->piece.step].time;
        fits = !time.calendar || !anchor->time.calendar || cs_time_compare(time, anchor->time) == 0;
    }
    return fits ? (cs_file_step){found->file, anchor->piece.step} : (cs_file_step){-1, 0};
}

// Looks among the entries first..end-1. Fails if two hold the part.
static bool find_piece(const joiner *self, int64_t first, int64_t end, int part, cs_file_step *piece,
                       cs_error *error) {
    for (const entry *candidate = self->entries + first; candidate < self->entries + end; candidate++) {
        if (!holds(self, candidate, part) ||
            (candidate->time.calendar == CS_NO_TIME && !is_static(self, candidate)))
            continue;
        char time[CS_TIME_TEXT];
        if (piece->file >= 0)
            return cs_fail(error, "both %s and %s hold %s for the time '%s'; leave one of them out",
                           self->join->paths[piece->file], self->join->paths[candidate->piece.file],
                           part < self->channels->count ? self->channels->names[part] : "labels",
                           cs_time_text(candidate->time, time));
        *piece = candidate->piece;
    }
    return true;
}

// The entries first..end-1 have the anchor's time.
static bool add_sample(joiner *self, const entry *anchor, int64_t first, int64_t end, cs_error *error) {
    cs_join *join = self->join;
    cs_file_step *pieces = join->pieces + join->count * join->parts;
    for (int part = 0; part < join->parts; part++) {
        bool is_labels = part == self->channels->count, dated = anchor->time.calendar != CS_NO_TIME;
        pieces[part] = holds(self, anchor, part) ? anchor->piece : (cs_file_step){-1, 0};
        if (pieces[part].file < 0 && is_labels)
            pieces[part] = labels_by_name(self, anchor);
        if (pieces[part].file >= 0)
            continue;
        if ((dated && !find_piece(self, first, end, part, &pieces[part], error)) ||
            (pieces[part].file < 0 && !is_labels &&
             !find_piece(self, 0, self->undated, part, &pieces[part], error)))
            return false;
        if (pieces[part].file < 0 && !is_labels) {
            if (join->incomplete++ == 0) {
                join->first_incomplete = anchor->time;
                join->first_wanting = part;
            }
            return true;
        }
    }
    join->labelled += pieces[join->parts - 1].file >= 0;
    join->times[join->count++] = anchor->time;
    return true;
}

// A date without a time of day stands for that whole day, and a month or a year for all of it.
static bool within_limit(cs_time time, const char *option, const char *limit, int side, bool *within,
                         cs_error *error) {
    cs_time bound;
    if (!limit)
        return true;
    if (time.calendar == CS_NO_TIME)
        return cs_fail_usage(error, "--%s: the samples have no times; leave it out", option);
    if (!cs_time_parse(limit, time.calendar, &bound))
        return cs_fail_usage(
            error, "--%s: '%s' is no date of the %s calendar; write it as 2000-01-30 or 2000-01-30T06:00",
            option, limit, cs_calendar_name(time.calendar));
    if (!strpbrk(limit, "Tt :_")) {
        cs_date date = cs_time_date(time);
        int fields = strspn(limit, "0123456789") == 8 ? 3 : 1;
        for (const char *letter = limit + 1; *letter; letter++)
            fields += *letter == '-' || *letter == '/';
        cs_time_from_date(time.calendar,
                          (cs_date){date.year, fields > 1 ? date.month : 1, .day = fields > 2 ? date.day : 1},
                          &time);
    }
    *within &= side * cs_time_compare(time, bound) >= 0;
    return true;
}

// Whether the first entry from `first` on that holds the part has the candidate's step already.
static bool is_repeat(joiner *self, const entry *first, const entry *candidate, int part) {
    while (!holds(self, first, part))
        first++;
    bool repeat = candidate->time.calendar &&
                  cs_files_repeat(self->files[first->piece.file], self->files[candidate->piece.file]);
    if (repeat && self->repeats++ == 0)
        self->first_repeat = candidate;
    return repeat;
}

static void warn_of_repeats(const joiner *self) {
    char time[CS_TIME_TEXT];
    if (self->repeats && self->world->rank == 0)
        cs_warn("steps that an earlier file has too are left out: %lld, the first being %s in %s",
                (long long)self->repeats, cs_time_text(self->first_repeat->time, time),
                self->join->paths[self->first_repeat->piece.file]);
}

static bool add_samples(joiner *self, int anchor, const char *start, const char *end, cs_error *error) {
    cs_join *join = self->join;
    int64_t most = 0;
    for (int64_t i = 0; i < self->count; i++)
        most += holds(self, &self->entries[i], anchor);
    join->times = cs_alloc((size_t)most, sizeof *join->times);
    join->pieces = cs_alloc((size_t)most * join->parts, sizeof *join->pieces);
    for (int64_t first = 0, after = 0; first < self->count; first = after) {
        while (after < self->count &&
               cs_time_compare(self->entries[after].time, self->entries[first].time) == 0)
            after++;
        for (const entry *candidate = self->entries + first; candidate < self->entries + after; candidate++) {
            bool wanted = holds(self, candidate, anchor);
            if (wanted && !(within_limit(candidate->time, "start", start, 1, &wanted, error) &&
                            within_limit(candidate->time, "end", end, -1, &wanted, error)))
                return false;
            if (wanted && !is_repeat(self, self->entries + first, candidate, anchor) &&
                !add_sample(self, candidate, first, after, error))
                return false;
        }
    }
    return true;
}

bool cs_join_inputs(cs_dataset *const *inputs, int input_count, const cs_channels *channels,
                    const char *start, const char *end, cs_join *join, cs_error *error) {
    *join = (cs_join){.parts = channels->count + 1};
    joiner self = {.join = join, .channels = channels, .world = inputs[0]->world};
    list_entries(&self, inputs, input_count);
    int anchor;
    bool ok = look_into_files(&self, error);
    list_label_files(&self);
    ok = ok && choose_anchor(&self, &anchor, error) && add_samples(&self, anchor, start, end, error);
    if (ok)
        warn_of_repeats(&self);
    for (int64_t i = 0; i < self.label_file_count; i++)
        free(self.label_files[i].stem);
    free(self.label_files);
    free(self.files);
    free((void *)self.samples);
    free(self.steps);
    free(self.holds);
    free(self.entries);
    return ok;
}

void cs_join_free(cs_join *join) {
    for (int64_t file = 0; file < join->file_count; file++)
        free(join->paths[file]);
    free(join->paths);
    free(join->times);
    free(join->pieces);
    *join = (cs_join){0};
}
