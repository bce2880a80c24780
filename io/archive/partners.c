#include "io/archive/partners.h"

#include "io/archive/repeats.h"

#include <stdlib.h>
#include <string.h>

#define HOW_TO_CHOOSE                                                                                        \
    "name only the files or folders that are wanted, for example with a pattern such as *r1i1p1f1*"

bool cs_file_holds(const cs_data_archive *archive, const cs_recipe *recipe, int64_t file, int part) {
    return part == recipe->fields.count
               ? archive->index.files[file].label_sets > 0
               : cs_recipe_mismatch(recipe, archive->kind_of[file], part) != CS_NOT_HELD;
}

const char *cs_part_name(const cs_recipe *recipe, int part) {
    if (part == recipe->fields.count)
        return "labels";
    const char *name = recipe->fields.names[part];
    return !cs_channel_is_column(name) ? name
           : name[0] == 'Q'            ? "the humidity on levels"
           : name[0] == 'U'            ? "the eastward wind on levels"
                                       : "the northward wind on levels";
}

bool cs_fail_as_ambiguous(const cs_data_archive *archive, int a, int b, const char *what, cs_time time,
                          cs_error *error) {
    char *first = cs_data_archive_path(archive, a), *second = cs_data_archive_path(archive, b),
         text[CS_TIME_TEXT];
    const char *difference =
        cs_runs_differ(&archive->index.files[a].traits.run, &archive->index.files[b].traits.run);
    cs_error_set(error, CS_EXIT_FAILED,
                 "both %s and %s hold %s for the time '%s'%s%s; leave one of them out: " HOW_TO_CHOOSE, first,
                 second, what, cs_time_text(time, text), difference ? ", from different " : "",
                 difference ? difference : "");
    free(first);
    free(second);
    return false;
}

bool cs_fail_as_mixed(const cs_data_archive *archive, int a, int b, const char *difference, cs_error *error) {
    char *first = cs_data_archive_path(archive, a), *second = cs_data_archive_path(archive, b);
    cs_error_set(error, CS_EXIT_FAILED,
                 "%s and %s are from different %s, which are never mixed; " HOW_TO_CHOOSE, first, second,
                 difference);
    free(first);
    free(second);
    return false;
}

static int compare_stems(const void *a, const void *b, void *context) {
    const cs_data_file *files = context;
    return strcmp(files[*(const int *)a].stem, files[*(const int *)b].stem);
}

cs_partners cs_partners_of(const cs_data_archive *archive, const cs_recipe *recipe, const bool *leads,
                           int part) {
    const cs_index *index = &archive->index;
    cs_partners partners = {part, .files = cs_alloc((size_t)index->file_count, sizeof(int))};
    bool *chosen = cs_alloc((size_t)index->file_count, sizeof *chosen);
    const bool are_labels = part == recipe->fields.count;
    for (int file = 0; file < index->file_count; file++) {
        chosen[file] = !leads[file] && cs_file_holds(archive, recipe, file, part);
        if (chosen[file] && (are_labels || cs_file_is_static(index, file)))
            partners.files[partners.file_count++] = file;
    }
    qsort_r(partners.files, (size_t)partners.file_count, sizeof(int), compare_stems, index->files);
    partners.steps = cs_timetable_of(index->files, index->file_count, index->samples, chosen);
    free(chosen);
    return partners;
}

void cs_partners_free(cs_partners *partners) {
    free(partners->files);
    free((void *)partners->steps.steps);
}

cs_piece cs_partner_by_name(const cs_data_archive *archive, const cs_partners *partners, cs_piece lead) {
    const cs_index *index = &archive->index;
    const cs_data_file *own = &index->files[lead.file];
    int64_t low = 0, high = partners->file_count;
    while (low < high) {
        const int64_t middle = (low + high) / 2;
        if (strcmp(index->files[partners->files[middle]].stem, own->stem) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    int named = 0;
    while (low + named < partners->file_count &&
           strcmp(index->files[partners->files[low + named]].stem, own->stem) == 0)
        named++;
    const int file = named == 1 ? partners->files[low] : -1;
    if (file < 0 || index->files[file].steps != own->steps)
        return (cs_piece){-1, 0};
    const cs_time time = cs_steps_of(index, lead.file)[lead.step].time,
                  other = cs_steps_of(index, file)[lead.step].time;
    return !time.calendar || !other.calendar || cs_time_compare(time, other) == 0
               ? (cs_piece){file, lead.step}
               : (cs_piece){-1, 0};
}

typedef struct {
    const cs_data_archive *archive;
    const cs_recipe *recipe;
    int part;
    cs_piece lead;
    const cs_piece *pieces;
    const cs_sample *best, *rival;
    int64_t best_score;
    int foreign, foreign_to; // a file of another run, and the sample's file that shows it; or -1
} choice;

// The sample's file that is known to be of another run than this one, or -1. What never changes in time is
// the same in all runs of a model.
static int find_conflict(const choice *self, int file) {
    const cs_index *index = &self->archive->index;
    cs_model_run run = index->files[file].traits.run;
    if (cs_file_is_static(index, file))
        run = (cs_model_run){.model = run.model};
    for (int part = -1; part < self->part; part++) {
        const int other = part < 0 ? self->lead.file : self->pieces[part].file;
        if (other >= 0 && (part < 0 || !cs_file_is_static(index, other)) &&
            cs_runs_differ(&run, &index->files[other].traits.run))
            return other;
    }
    return -1;
}

// One step twice: in a copy of a file, or where a file ends with the first step of the next.
static bool is_same_step(const cs_index *index, const cs_sample *a, const cs_sample *b) {
    if (a->file == b->file)
        return true;
    const cs_dated_file first = cs_dated_file_of(&index->files[a->file], index->samples),
                        second = cs_dated_file_of(&index->files[b->file], index->samples);
    const bool same_span =
        !cs_time_compare(first.first, second.first) && !cs_time_compare(first.last, second.last);
    return cs_files_repeat(first, second) && (same_span || !cs_time_compare(first.last, second.first) ||
                                              !cs_time_compare(second.last, first.first));
}

static void consider(choice *self, const cs_sample *step, int64_t fit) {
    enum { MISMATCHES = 64 };
    const int conflict = find_conflict(self, step->file);
    if (conflict >= 0) {
        self->foreign = step->file;
        self->foreign_to = conflict;
        return;
    }
    // Of the files that the sample has already, the first is preferred.
    int used = 0;
    while (used < self->part && self->pieces[used].file != step->file)
        used++;
    const int mismatch =
        self->part == self->recipe->fields.count
            ? 0
            : cs_recipe_mismatch(self->recipe, self->archive->kind_of[step->file], self->part);
    const int64_t score = (fit * MISMATCHES + mismatch) * (CS_MAX_CHANNELS + 1) + used;
    if (!self->best || score < self->best_score) {
        self->best = step;
        self->best_score = score;
        self->rival = NULL;
    } else if (score == self->best_score && !is_same_step(&self->archive->index, self->best, step)) {
        self->rival = step;
    }
}

bool cs_partner_by_time(const cs_data_archive *archive, const cs_recipe *recipe, const cs_partners *partners,
                        cs_piece lead, cs_piece *pieces, cs_error *error) {
    const cs_index *index = &archive->index;
    const cs_time time = cs_steps_of(index, lead.file)[lead.step].time;
    choice self = {archive, recipe, partners->part, lead, pieces, .foreign = -1};
    int64_t first, end;
    cs_timetable_near(&partners->steps, time, &first, &end);
    for (int64_t i = first; i < end; i++) {
        const int64_t fit = cs_fit_of(partners->steps.steps[i], time);
        if (fit != CS_NO_FIT)
            consider(&self, partners->steps.steps[i], fit);
    }
    const bool seeks_static = !self.best && partners->part < recipe->fields.count;
    for (int64_t i = 0; seeks_static && i < partners->file_count; i++)
        consider(&self, cs_steps_of(index, partners->files[i]), 0);
    if (self.rival)
        return cs_fail_as_ambiguous(archive, self.best->file, self.rival->file,
                                    cs_part_name(recipe, self.part), time, error);
    if (self.best)
        pieces[self.part] = (cs_piece){self.best->file, self.best->step};
    return self.best || self.foreign < 0 ||
           cs_fail_as_mixed(archive, self.foreign_to, self.foreign,
                            cs_runs_differ(&index->files[self.foreign].traits.run,
                                           &index->files[self.foreign_to].traits.run),
                            error);
}
