#include "io/archive/join.h"

#include "io/archive/leaders.h"
#include "io/archive/repeats.h"

#include <stdlib.h>
#include <string.h>

static const cs_piece NONE = {-1, 0};

typedef struct {
    cs_join *join;
    const cs_data_archive *archive;
    const cs_recipe *recipe;
    cs_join_rules rules;
    int labels; // the last part
    cs_leaders leaders;
    cs_partners *partners; // (parts)
    cs_dates dates;
    cs_sample
        *steps; // those of the archive, with their repeats marked; without times in files that do not lead
    bool any_whole;    // some file holds whole samples
    bool joins_series; // some field of some sample comes from another file's time
} joining;

static bool is_sought(const joining *self, int part) {
    return part == self->labels ? self->rules.labels != CS_LABELS_UNUSED
                                : self->recipe->derivations[part] == CS_STORED;
}

static bool is_needed(const joining *self, int part) {
    return part == self->labels ? self->rules.labels == CS_LABELS_NEEDED
                                : is_sought(self, part) && !self->rules.optional;
}

static bool holds(const joining *self, int64_t file, int part) {
    return cs_file_holds(self->archive, self->recipe, file, part);
}

static bool has_partners(const joining *self, int part) {
    return self->partners[part].file_count || self->partners[part].steps.count;
}

static bool is_whole(const joining *self, int64_t file) {
    for (int part = 0; part <= self->labels; part++)
        if (is_needed(self, part) && !holds(self, file, part))
            return false;
    return true;
}

// Returns whether any sample may take a part from another file.
static bool find_partners(joining *self) {
    const cs_index *index = &self->archive->index;
    self->partners = cs_alloc((size_t)self->join->parts, sizeof *self->partners);
    bool any = false;
    for (int part = 0; part <= self->labels; part++) {
        int64_t file = 0;
        while (file < index->file_count && (!self->leaders.leads[file] || holds(self, file, part)))
            file++;
        if (file < index->file_count && is_sought(self, part))
            self->partners[part] = cs_partners_of(self->archive, self->recipe, self->leaders.leads, part);
        any |= has_partners(self, part);
    }
    for (int64_t file = 0; file < index->file_count; file++)
        self->any_whole |= self->leaders.leads[file] && is_whole(self, file);
    return any;
}

static void mark_repeats(joining *self) {
    const cs_index *index = &self->archive->index;
    self->steps = cs_resize(NULL, (size_t)index->count, sizeof *self->steps);
    for (int64_t i = 0; i < index->count; i++) {
        self->steps[i] = index->samples[i];
        self->steps[i].time.calendar =
            self->leaders.leads[index->samples[i].file] ? index->samples[i].time.calendar : CS_NO_TIME;
    }
    cs_mark_repeats(index->files, self->steps, index->count);
}

static bool fail_without_labels(const joining *self, int64_t file, cs_error *error) {
    char *path = cs_data_archive_path(self->archive, file);
    const int sets = self->archive->index.files[file].label_sets;
    const char *named = self->archive->selection.reading.labels;
    if (sets > 0)
        cs_error_set(error, CS_EXIT_FAILED,
                     "%s: it has %d label sets, so none for --label-id %d; they count from 0", path, sets,
                     self->rules.label_id);
    else if (named)
        cs_error_set(error, CS_EXIT_FAILED,
                     "%s: it has no variable %.*s for --labels; see its variables with climseg-data info",
                     path, (int)strcspn(named, "="), named);
    else
        cs_error_set(
            error, CS_EXIT_FAILED,
            "%s: it has no labels (LABELS, /climate/labels or a labels-*.h5 beside it); add them, name their "
            "variable as in --labels ar_binary_tag=AR, or make threshold labels with climseg-data label",
            path);
    free(path);
    return false;
}

// Fails with what the file lacks, or warns of that if bad files are skipped.
static bool reject(joining *self, int64_t file, cs_error *error) {
    const cs_data_archive *archive = self->archive;
    self->join->skipped_files++;
    if (archive->skip_bad_files && archive->rank > 0)
        return true;
    cs_channels stored = {0};
    for (int k = 0; k < self->recipe->channel_count; k++)
        if (self->recipe->derivations[k] == CS_STORED || !holds(self, file, self->leaders.part))
            memcpy(stored.names[stored.count++], self->recipe->fields.names[k], CS_CHANNEL_NAME_SIZE);
    cs_source *source =
        cs_data_archive_source(archive, archive->index.files[file].name, &stored, CS_PLAIN, error);
    int wanting = 0;
    while (wanting < self->labels && (!is_needed(self, wanting) || holds(self, file, wanting)))
        wanting++;
    if (source && wanting < self->labels)
        cs_error_set(error, CS_EXIT_FAILED,
                     "%s: unlike other files it lacks %s; add that, or leave the file out",
                     source->store.path, cs_part_name(self->recipe, wanting));
    else if (source)
        fail_without_labels(self, file, error);
    cs_source_close(source);
    if (archive->skip_bad_files)
        cs_warn("skipping %s", error->message);
    return archive->skip_bad_files;
}

// Sets `wanting` to the first part that the sample needs and lacks, or to -1.
static bool find_pieces(joining *self, cs_piece lead, cs_piece *pieces, int *wanting, cs_error *error) {
    *wanting = -1;
    for (int part = 0; part <= self->labels && *wanting < 0; part++) {
        pieces[part] = holds(self, lead.file, part) ? lead : NONE;
        if (pieces[part].file < 0 && has_partners(self, part)) {
            if (part == self->labels)
                pieces[part] = cs_partner_by_name(self->archive, &self->partners[part], lead);
            if (pieces[part].file < 0 &&
                !cs_partner_by_time(self->archive, self->recipe, &self->partners[part], lead, pieces, error))
                return false;
            self->joins_series |= part < self->labels && pieces[part].file >= 0 &&
                                  !cs_file_is_static(&self->archive->index, pieces[part].file);
        }
        *wanting = pieces[part].file < 0 && is_needed(self, part) ? part : -1;
    }
    return true;
}

// The fewest of any sample, unless a sample may have none.
static int count_label_sets(const joining *self, const cs_data_file *file, cs_piece labels) {
    const int sets = labels.file < 0 ? 0 : self->archive->index.files[labels.file].label_sets;
    return file->steps == 0 || !file->label_sets ? sets
           : sets                                ? CS_MIN(sets, file->label_sets)
                                                 : file->label_sets;
}

static bool is_strict(const joining *self) {
    return !self->rules.lenient && !self->archive->selection.recursive;
}

static bool add_file(joining *self, int file, cs_error *error) {
    cs_join *join = self->join;
    const cs_data_file *stored = &self->archive->index.files[file];
    cs_data_file own = *stored;
    own.first_sample = join->index.count;
    own.steps = 0;
    cs_join gaps = {0};
    for (int step = 0; step < stored->steps; step++) {
        cs_piece alone[CS_MAX_CHANNELS + 1];
        const int64_t sample = own.first_sample + own.steps;
        cs_piece *pieces = join->pieces ? join->pieces + sample * join->parts : alone;
        const cs_sample *entry = &self->steps[stored->first_sample + step];
        bool chosen;
        int wanting = -1;
        if (!cs_dates_hold(&self->dates, entry->time, &chosen, error) ||
            (chosen && !find_pieces(self, (cs_piece){file, step}, pieces, &wanting, error)))
            return false;
        if (wanting >= 0 && !entry->repeated && gaps.incomplete++ == 0)
            gaps = (cs_join){.incomplete = 1, .first_incomplete = entry->time, .first_wanting = wanting};
        if (!chosen || wanting >= 0)
            continue;
        const cs_piece labels = pieces[self->labels];
        if (self->rules.labels == CS_LABELS_NEEDED &&
            self->rules.label_id >= self->archive->index.files[labels.file].label_sets)
            return labels.file == file ? reject(self, file, error)
                                       : fail_without_labels(self, labels.file, error);
        own.label_sets = count_label_sets(self, &own, labels);
        join->leads[sample] = (cs_piece){file, step};
        join->index.samples[sample] = (cs_sample){(int)join->index.file_count, own.steps++, entry->time,
                                                  entry->repeated, entry->interval};
    }
    if (!own.steps && gaps.incomplete &&
        (is_strict(self) ? self->any_whole || !has_partners(self, gaps.first_wanting)
                         : !self->any_whole && !has_partners(self, gaps.first_wanting)))
        return reject(self, file, error);
    if (gaps.incomplete &&
        (!join->incomplete || cs_time_compare(gaps.first_incomplete, join->first_incomplete) < 0)) {
        join->first_incomplete = gaps.first_incomplete;
        join->first_wanting = gaps.first_wanting;
    }
    join->incomplete += gaps.incomplete;
    join->index.count += own.steps;
    if (own.steps)
        join->index.files[join->index.file_count++] = own;
    return true;
}

// Among whole samples, a file that neither leads nor accompanies them would be lost without a word.
static bool check_stray(joining *self, int file, cs_error *error) {
    const cs_index *index = &self->archive->index;
    const bool none_lead = !memchr(self->leaders.leads, true, (size_t)index->file_count);
    if (!none_lead &&
        (!is_strict(self) || !self->any_whole || self->leaders.accompanies[self->archive->kind_of[file]]))
        return true;
    bool chosen = false;
    for (int step = 0; step < index->files[file].steps && !chosen; step++)
        chosen = !cs_dates_hold(&self->dates, cs_steps_of(index, file)[step].time, &chosen, &(cs_error){0}) ||
                 chosen;
    return !chosen || reject(self, file, error);
}

static bool add_files(joining *self, bool shares, cs_error *error) {
    cs_join *join = self->join;
    const cs_index *index = &self->archive->index;
    size_t most = 1;
    for (int64_t file = 0; file < index->file_count; file++)
        most += self->leaders.leads[file] ? (size_t)index->files[file].steps : 0;
    join->index.files = cs_alloc((size_t)index->file_count, sizeof(cs_data_file));
    join->index.samples = cs_resize(NULL, most, sizeof(cs_sample));
    join->leads = cs_resize(NULL, most, sizeof(cs_piece));
    join->pieces = shares ? cs_resize(NULL, most * join->parts, sizeof(cs_piece)) : NULL;
    for (int file = 0; file < index->file_count &&
                       (!self->rules.most_files || join->index.file_count < self->rules.most_files);
         file++)
        if (!(self->leaders.leads[file] ? add_file : check_stray)(self, file, error))
            return false;
    for (int64_t sample = 0; sample < join->index.count; sample++)
        join->repeats += join->index.samples[sample].repeated;
    return true;
}

static bool check_not_empty(const joining *self, cs_error *error) {
    const cs_join *join = self->join;
    char time[CS_TIME_TEXT];
    if (join->index.count > 0)
        return true;
    if (join->incomplete > 0)
        return cs_fail(error,
                       "%s: no time has all the channels ('%s' lacks %s); compare the inputs' times with "
                       "climseg-data info",
                       self->archive->folder, cs_time_text(join->first_incomplete, time),
                       cs_part_name(self->recipe, join->first_wanting));
    if (join->skipped_files > 0)
        return cs_fail(error, "%s: every file had to be skipped; see why with climseg-data check",
                       self->archive->folder);
    return cs_fail(
        error, "%s: no sample lies between --start and --end; see the inputs' times with climseg-data info",
        self->archive->folder);
}

// Several samples of one time are in order only as the work of several labellers.
static bool check_times_differ(const joining *self, cs_error *error) {
    const cs_join *join = self->join;
    const cs_timetable table =
        cs_timetable_of(join->index.files, join->index.file_count, join->index.samples, NULL);
    const cs_sample *last = NULL;
    bool ok = true;
    for (int64_t i = 0; ok && i < table.count; i++) {
        const cs_sample *sample = table.steps[i];
        if (sample->repeated)
            continue;
        if (last && last->file != sample->file && cs_time_compare(last->time, sample->time) == 0) {
            const int a = join->leads[last - join->index.samples].file,
                      b = join->leads[sample - join->index.samples].file;
            ok = (holds(self, a, self->labels) && holds(self, b, self->labels)) ||
                 cs_fail_as_ambiguous(self->archive, a, b, cs_part_name(self->recipe, self->leaders.part),
                                      sample->time, error);
        }
        last = sample;
    }
    free((void *)table.steps);
    return ok;
}

// One series may go on from a historical experiment into a scenario, and change in nothing else.
static bool check_one_run(const joining *self, cs_error *error) {
    const cs_join *join = self->join;
    const cs_index *index = &self->archive->index;
    bool *used = cs_alloc((size_t)index->file_count, sizeof *used), ok = true;
    for (int64_t sample = 0; sample < join->index.count; sample++)
        for (int part = 0; part < self->labels || part == self->leaders.part; part++) {
            const int file = cs_join_piece(join, self->archive, self->recipe, sample, part).file;
            if (file >= 0)
                used[file] = true;
        }
    int *distinct = NULL, count = 0;
    for (int file = 0; ok && file < index->file_count; file++) {
        const cs_model_run *run = &index->files[file].traits.run;
        bool is_new = used[file] && !cs_file_is_static(index, file);
        for (int i = 0; ok && is_new && i < count; i++) {
            const cs_model_run *other = &index->files[distinct[i]].traits.run;
            const bool both_lead = self->leaders.leads[file] && self->leaders.leads[distinct[i]];
            if (!cs_run_may_continue(run, other))
                ok = cs_fail_as_mixed(self->archive, distinct[i], file, cs_runs_differ(run, other), error);
            else if (both_lead && run->table && other->table && run->table != other->table)
                ok = cs_fail_as_mixed(self->archive, distinct[i], file, "tables or frequencies", error);
            is_new = memcmp(run, other, sizeof *run) != 0 ||
                     self->leaders.leads[file] != self->leaders.leads[distinct[i]];
        }
        if (is_new) {
            distinct = cs_grow(distinct, count, sizeof *distinct);
            distinct[count++] = file;
        }
    }
    free(distinct);
    free(used);
    return ok;
}

bool cs_join_archive(cs_join *join, const cs_data_archive *archive, const cs_recipe *recipe,
                     cs_join_rules rules, cs_error *error) {
    *join = (cs_join){.parts = recipe->fields.count + 1};
    joining self = {join,
                    archive,
                    recipe,
                    rules,
                    recipe->fields.count,
                    cs_choose_leaders(archive, recipe, rules.labels == CS_LABELS_NEEDED, rules.optional),
                    .dates.selection = &archive->selection};
    if (rules.alone)
        memset(self.leaders.leads, true, (size_t)archive->index.file_count);
    mark_repeats(&self);
    bool ok = add_files(&self, find_partners(&self), error) && check_not_empty(&self, error);
    // Whole samples that were named one by one, or by their folders, may well be an ensemble.
    if (ok && self.leaders.part >= 0 && (self.joins_series || archive->selection.recursive))
        ok = check_times_differ(&self, error) && check_one_run(&self, error);
    for (int part = 0; part < join->parts; part++)
        cs_partners_free(&self.partners[part]);
    free(self.partners);
    free(self.steps);
    cs_leaders_free(&self.leaders);
    return ok;
}

cs_piece cs_join_piece(const cs_join *join, const cs_data_archive *archive, const cs_recipe *recipe,
                       int64_t sample, int part) {
    if (join->pieces)
        return join->pieces[sample * join->parts + part];
    return cs_file_holds(archive, recipe, join->leads[sample].file, part) ? join->leads[sample] : NONE;
}

void cs_join_free(cs_join *join) {
    free(join->index.files);
    free(join->index.samples);
    free(join->leads);
    free(join->pieces);
    *join = (cs_join){0};
}
