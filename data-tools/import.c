#include "data-tools/commands.h"

#include "core/base/memory.h"
#include "core/base/progress.h"
#include "core/base/random.h"
#include "core/geo/regrid.h"
#include "data-tools/join.h"
#include "io/file/files.h"
#include "io/layout/source.h"

#include "core/net/objective.h"
#include "data-tools/omissions.h"
#include "data-tools/sample_folder.h"
#include "data-tools/writer_merged.h"
#include "io/file/identity.h"
#include "io/file/overwrite.h"
#include "io/file/resume_log.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    cs_text_list input, channels;
    const char *output, *start, *end;
    cs_int_list grid;
    bool merged, overwrite;
    cs_time_limits limits;
    cs_stored_type dtype;
    int classes, label_id;
} settings;

#define RECIPE_INPUTS ", from inputs "

static const cs_option OPTIONS[] = {
    {"input", CS_FIELD(settings, input), .alias = "datadir", .value_name = "DIR...", .required = true,
     .positional = true,
     .help = "Folders or files that hold the variables and, if there are any, the labels."},
    {"output", CS_FIELD(settings, output), .value_name = "DIR", .required = true,
     .help = "The folder for the samples."},
    {"channels", CS_FIELD(settings, channels), .value_name = "NAME...",
     .help = "CAM5 names, variables, or variables at a pressure (u@850); by default all that the first file "
             "has."},
    {"start", CS_FIELD(settings, start), .value_name = "DATE",
     .help = "The first year, month, date or time to take."},
    {"end", CS_FIELD(settings, end), .value_name = "DATE",
     .help = "The last year, month, date or time to take."},
    {"grid", CS_FIELD(settings, grid), .value_name = "H W", .count = 2, CS_RANGE(2, CS_MAX_GRID_SIDE),
     .help = "Regrid to a global grid from pole to pole; by default to the grid of the first channel."},
    {"merged", CS_FIELD(settings, merged),
     .help = "Write one file, merged.h5, in place of a file for each sample."},
    {"dtype", CS_FIELD(settings, dtype), .choices = cs_stored_type_names, .fallback = "float32",
     .help = "How to store the fields."},
    {"classes", CS_FIELD(settings, classes), .fallback = "3", CS_RANGE(2, CS_MAX_CLASSES),
     .help = "Labels run from 0 to one below this."},
    {"label-id", CS_FIELD(settings, label_id), .fallback = "0", CS_RANGE(0, CS_MAX_LABEL_SETS - 1),
     .help = "The label set to take."},
    {"overwrite", CS_FIELD(settings, overwrite),
     .help =
         "Replace files that were not imported from these inputs, or hold the samples in the other form."},
    {0}};

typedef struct {
    const settings *options;
    const cs_world *world;
    cs_join join;
    cs_grid grid;
    cs_sample_format format;
    char *label_origin, *recipe;
    uint64_t *input_keys;     // by file of the join
    cs_sample_folder singles; // the samples' own names, also where they are merged
    cs_supervisor supervisor;
    cs_gaps gaps;
    // The file that each part was last read from.
    cs_source *sources[CS_MAX_CHANNELS + 1];
    int source_files[CS_MAX_CHANNELS + 1];
} importer;

static const cs_source *open_part(importer *self, int part, int file, cs_error *error) {
    if (!self->sources[part] || self->source_files[part] != file) {
        cs_channels one = {.count = part < self->format.channels.count};
        if (one.count)
            memcpy(one.names[0], self->format.channels.names[part], CS_CHANNEL_NAME_SIZE);
        cs_source_close(self->sources[part]);
        self->sources[part] = cs_source_open(self->join.paths[file], &one, CS_PLAIN, error);
        self->source_files[part] = file;
    }
    return self->sources[part];
}

// Gives `values` the part on the target grid: floats for a channel, bytes for the labels.
static bool read_part(importer *self, int part, cs_file_step piece, void *values, cs_error *error) {
    const cs_source *source = open_part(self, part, piece.file, error);
    if (!source)
        return false;
    bool is_labels = part == self->format.channels.count,
         regrids = !cs_grid_equal(&source->grid, &self->grid);
    const char *units = is_labels ? "" : source->channels[0].units;
    if (units[0] && self->format.units[part][0] && strcmp(units, self->format.units[part]) != 0)
        return cs_fail(
            error, "%s: %s is in %s here, but in %s in the first sample; convert it, or leave the file out",
            source->store.path, source->channels[0].name, units, self->format.units[part]);
    size_t pixels = (size_t)source->grid.height * source->grid.width;
    if (regrids && !cs_memory_fits(4.0 * (double)pixels, self->world->node_size, source->store.path,
                                   "use fewer ranks a node", error))
        return false;
    void *own = regrids ? cs_resize(NULL, pixels, sizeof(float)) : values;
    cs_request request = {.fields = is_labels ? NULL : own,
                          .labels = is_labels ? own : NULL,
                          .label_set = self->options->label_id};
    bool ok = cs_source_read(source, piece.step, self->options->classes, &request, error);
    if (ok && regrids && is_labels)
        cs_regrid_nearest(&source->grid, own, &self->grid, CS_UNLABELLED, values);
    else if (ok && regrids)
        cs_regrid_bilinear(&source->grid, own, &self->grid, NAN, values);
    if (regrids)
        free(own);
    return ok;
}

static bool make_sample(void *context, int64_t sample, cs_sample_values *values, cs_error *error) {
    importer *self = context;
    const cs_file_step *pieces = self->join.pieces + sample * self->join.parts;
    int channels = self->format.channels.count;
    values->time = self->join.times[sample];
    for (int k = 0; k < channels; k++)
        if (!read_part(self, k, pieces[k], values->fields + (int64_t)k * self->grid.height * self->grid.width,
                       error))
            return false;
    if (pieces[channels].file < 0)
        values->labels = NULL;
    if (values->labels && !read_part(self, channels, pieces[channels], values->labels, error))
        return false;
    cs_gaps_count(&self->gaps, channels, (int64_t)self->grid.height * self->grid.width, values->fields,
                  values->labels);
    return true;
}

static bool check_join(const importer *self, cs_error *error) {
    const cs_join *join = &self->join;
    char time[CS_TIME_TEXT];
    const char *wanting = self->format.channels.names[join->first_wanting];
    if (join->count == 0 && join->incomplete > 0)
        return cs_fail(
            error,
            "no time has all the channels ('%s' lacks %s); compare the inputs' times with climseg-data info",
            cs_time_text(join->first_incomplete, time), wanting);
    if (join->count == 0)
        return cs_fail(
            error, "no sample lies between --start and --end; see the inputs' times with climseg-data info");
    for (int64_t sample = 1; self->options->merged && sample < join->count; sample++)
        if (join->times[sample - 1].calendar &&
            join->times[sample].calendar != join->times[sample - 1].calendar)
            return cs_fail(error,
                           "--merged: the inputs have both the %s and the %s calendar; import them apart",
                           cs_calendar_name(join->times[sample - 1].calendar),
                           cs_calendar_name(join->times[sample].calendar));
    if (self->world->rank == 0 && join->incomplete > 0)
        cs_warn("times left out for want of a channel: %lld; the first, '%s', lacks %s",
                (long long)join->incomplete, cs_time_text(join->first_incomplete, time), wanting);
    if (self->world->rank == 0 && join->labelled > 0 && join->labelled < join->count)
        cs_warn("only %lld of the %lld samples have labels", (long long)join->labelled,
                (long long)join->count);
    return true;
}

static bool describe_labels(importer *self, cs_error *error) {
    int part = self->format.channels.count;
    for (int64_t sample = 0; sample < self->join.count; sample++) {
        int file = self->join.pieces[sample * self->join.parts + part].file;
        if (file < 0)
            continue;
        const cs_source *source = open_part(self, part, file, error);
        if (source && source->label_origin)
            self->format.label_origin = self->label_origin = cs_copy_text(source->label_origin);
        if (source && source->label_sets > 1 && self->world->rank == 0)
            cs_warn("left out: all but --label-id %d of the %d sets of labels in %s", self->options->label_id,
                    source->label_sets, self->join.paths[file]);
        return source != NULL;
    }
    return true;
}

// The first sample settles the units and the grid.
static bool settle_format(importer *self, cs_error *error) {
    const settings *options = self->options;
    if (options->grid.count)
        self->grid = cs_grid_global(options->grid.values[0], options->grid.values[1]);
    self->recipe = cs_copy_text("");
    for (int k = 0; k < self->format.channels.count; k++) {
        const cs_source *source = open_part(self, k, self->join.pieces[k].file, error);
        if (!source)
            return false;
        if (!self->grid.height)
            self->grid = cs_grid_copy(&source->grid);
        memcpy(self->format.units[k], source->channels[0].units, CS_CHANNEL_NAME_SIZE);
        cs_append(&self->recipe, "%s ", self->format.channels.names[k]);
        if (self->world->rank == 0)
            cs_print_indented(source->matches);
    }
    cs_append(&self->recipe, "on %d x %d as %s, label set %d", self->grid.height, self->grid.width,
              cs_stored_type_names[options->dtype], options->label_id);
    return describe_labels(self, error);
}

static bool identify_input(const char *path, uint64_t *key, cs_error *error) {
    cs_file_identity data, labels = {0};
    char *companion = cs_labels_companion(path);
    const bool ok = cs_file_identify(path, &data, error) &&
                    (!companion || !cs_is_file(companion) || cs_file_identify(companion, &labels, error));
    *key = cs_random_key(cs_identity_key(&data), cs_identity_key(&labels));
    free(companion);
    return ok;
}

static bool identify_inputs(importer *self, cs_error *error) {
    const cs_join *join = &self->join;
    self->input_keys = cs_alloc((size_t)join->file_count, sizeof *self->input_keys);
    bool ok = true, *used = cs_alloc((size_t)join->file_count, sizeof *used);
    for (int64_t i = 0; i < join->count * join->parts; i++)
        if (join->pieces[i].file >= 0)
            used[join->pieces[i].file] = true;
    for (int64_t file = self->world->rank; ok && file < join->file_count; file += self->world->size) {
        ok = !used[file] || identify_input(join->paths[file], &self->input_keys[file], error);
        cs_region_tick(self->supervisor.observer);
    }
    free(used);
    cs_allreduce(self->input_keys, (size_t)join->file_count, MPI_UINT64_T, MPI_SUM, self->world->comm);
    return cs_world_agree(self->world, ok, error);
}

// What a file is made of. A rerun keeps a file whose recipe is the same.
static char *recipe_of(const importer *self, int64_t first, int64_t count) {
    uint64_t key =
        (uint64_t)llround(1e6 * (self->grid.lat[0] + self->grid.lon[0])); // tells grids of one size apart
    for (int64_t i = first * self->join.parts; i < (first + count) * self->join.parts; i++) {
        cs_file_step piece = self->join.pieces[i];
        key = cs_random_key(cs_random_key(key, piece.file < 0 ? 0 : self->input_keys[piece.file]),
                            (uint64_t)piece.step);
    }
    return cs_format("%s" RECIPE_INPUTS "%016llx", self->recipe, (unsigned long long)key);
}

// Samples of one time, such as an ensemble's or several experts', count as runs.
static char *sample_name(const importer *self, int64_t sample) {
    const cs_time *times = self->join.times;
    if (times[sample].calendar == CS_NO_TIME)
        return cs_format("sample-%08lld.h5", (long long)sample);
    int run = 1;
    while (run <= sample && cs_time_compare(times[sample - run], times[sample]) == 0)
        run++;
    char *stem = cs_sample_file_stem(times[sample], run), *name = cs_format("%s.h5", stem);
    free(stem);
    return name;
}

// A file to write.
typedef struct {
    char *path, *recipe, *input_folder;
} product;

// The samples from `first` on if they are merged, or else that one.
static product product_of(const importer *self, int64_t first) {
    const bool merged = self->options->merged;
    return (product){
        cs_path_join(self->options->output, merged ? CS_MERGED_NAME : self->singles.names[first]),
        recipe_of(self, first, merged ? self->join.count : 1),
        cs_real_folder(self->join.paths[self->join.pieces[first * self->join.parts].file])};
}

static void free_product(product *file) {
    free(file->path);
    free(file->recipe);
    free(file->input_folder);
}

static bool is_imported(const cs_sample_origin *origin) {
    return origin->recipe && strstr(origin->recipe, RECIPE_INPUTS);
}

// Fails if the file that has its name is neither done nor this command's to replace.
static bool survey_product(const importer *self, int64_t first, bool *done, cs_error *error) {
    product file = product_of(self, first);
    cs_sample_origin origin = cs_sample_origin_read(file.path);
    *done = origin.recipe && strcmp(origin.recipe, file.recipe) == 0;
    char *why = NULL;
    if (origin.exists && !is_imported(&origin))
        why = cs_copy_text("was not written by climseg-data import");
    else if (!*done && cs_is_another_folder(origin.input_folder, file.input_folder))
        why = cs_format("was imported from other inputs, in %s", origin.input_folder);
    const bool ok = !why || self->options->overwrite || cs_refuse_to_replace(file.path, why, error);
    cs_region_tick(self->supervisor.observer);
    free(why);
    cs_sample_origin_free(&origin);
    free_product(&file);
    return ok;
}

// Single files beside a merged one would have each sample read twice. Refuses an earlier import's files of
// the form that is not being written, or with `removes`, removes them.
static bool handle_other_form(const importer *self, bool removes, cs_error *error) {
    const bool merged = self->options->merged;
    bool ok = true;
    for (int64_t i = self->world->rank; ok && i < (merged ? self->singles.count : 1);
         i += self->world->size) {
        char *path = cs_path_join(self->options->output, merged ? self->singles.names[i] : CS_MERGED_NAME);
        cs_sample_origin origin = cs_sample_origin_read(path);
        if (is_imported(&origin) && removes)
            cs_remove_output(path);
        else if (is_imported(&origin))
            ok = cs_refuse_to_replace(
                path, "is from an import in the other form, and would be read together with this one", error);
        cs_region_tick(self->supervisor.observer);
        cs_sample_origin_free(&origin);
        free(path);
    }
    return cs_world_agree(self->world, ok, error);
}

static bool write_single(importer *self, int64_t sample, cs_sample_values values, cs_error *error) {
    product file = product_of(self, sample);
    self->format.recipe = file.recipe;
    self->format.input_folder = file.input_folder;
    const bool ok = make_sample(self, sample, &values, error) &&
                    cs_write_hdf5_sample(file.path, CS_LAYOUT_SINGLE, &self->format, &values, error);
    free_product(&file);
    return ok;
}

static bool write_singles(importer *self, int64_t *kept, cs_error *error) {
    const cs_world *world = self->world;
    // Neighbours stay on one rank, as they tend to share their input files.
    const int64_t first = self->join.count * world->rank / world->size,
                  count = self->join.count * (world->rank + 1) / world->size - first;
    cs_sample_values room;
    bool ok = cs_sample_values_create(&self->format, world, &room, error),
         *done = cs_alloc(count + 1, sizeof *done);
    for (int64_t i = 0; ok && i < count; i++) {
        ok = survey_product(self, first + i, &done[i], error);
        *kept += done[i];
    }
    ok = cs_world_agree(world, ok, error);
    int64_t finished = *kept;
    cs_progress progress = cs_progress_start(world->rank == 0, "importing", 0, self->join.count);
    for (int64_t i = 0; ok && i < count; i++) {
        if (done[i])
            continue;
        ok = write_single(self, first + i, room, error);
        finished++;
        cs_progress_update(&progress, i * world->size, NULL);
        if (cs_supervisor_wants_stop(&self->supervisor))
            break;
    }
    cs_progress_clear(&progress);
    cs_sample_values_free(&room);
    free(done);
    cs_allreduce(kept, 1, MPI_INT64_T, MPI_SUM, world->comm);
    cs_allreduce(&finished, 1, MPI_INT64_T, MPI_SUM, world->comm);
    return cs_world_agree(world, ok, error) &&
           (finished == self->join.count ||
            cs_supervisor_report_stop(&self->supervisor, finished, self->join.count, error));
}

static bool write_merged(importer *self, int64_t *kept, cs_error *error) {
    bool done = false;
    if (!cs_world_agree(self->world, self->world->rank > 0 || survey_product(self, 0, &done, error), error))
        return false;
    product file = product_of(self, 0);
    if (done)
        cs_resume_log_remove(file.path);
    cs_broadcast(&done, sizeof done, 0, self->world->comm);
    *kept = self->join.count;
    self->format.recipe = file.recipe;
    self->format.input_folder = file.input_folder;
    const cs_merged_plan plan = {
        file.path,   &self->format, self->join.count, self->join.times, self->join.labelled > 0,
        make_sample, self,          &self->supervisor};
    const bool ok = done || cs_write_merged_file(&plan, self->world, kept, error);
    free_product(&file);
    return ok;
}

static bool write_samples(importer *self, const cs_job *job, int64_t *kept, cs_error *error) {
    const settings *options = self->options;
    for (int64_t sample = 0; sample < self->join.count; sample++)
        cs_sample_folder_add(&self->singles, sample_name(self, sample));
    const cs_sample_folder merged = {options->output, 1, (char *[]){CS_MERGED_NAME}};
    const bool speaks = self->world->rank == 0;
    self->supervisor = cs_supervisor_start(job, &options->limits);
    // The single names are claimed in either form, so that two forms are not written at once.
    const bool ok =
        cs_world_agree(self->world,
                       !speaks || (cs_sample_folder_claim(&self->singles, job->claims, error) &&
                                   (!options->merged || cs_sample_folder_claim(&merged, job->claims, error))),
                       error) &&
        identify_inputs(self, error) && (options->overwrite || handle_other_form(self, false, error)) &&
        (options->merged ? write_merged : write_singles)(self, kept, error) &&
        (!options->overwrite || handle_other_form(self, true, error));
    if (ok || error->status == CS_EXIT_STOPPED)
        cs_gaps_report(&self->gaps, &self->format.channels, self->world);
    cs_supervisor_end(&self->supervisor);
    if (ok && speaks)
        cs_sample_folder_warn_of_others(options->merged ? &merged : &self->singles);
    return ok;
}

static bool join_inputs(importer *self, cs_error *error) {
    const settings *options = self->options;
    cs_dataset *inputs[CS_LIST_LIMIT] = {0};
    bool ok = true;
    for (int i = 0; ok && i < options->input.count; i++) {
        inputs[i] = cs_dataset_open(options->input.values[i], &(cs_dataset_options){0}, self->world, error);
        ok = inputs[i] && cs_refuse_to_overwrite(inputs[i], options->output, error);
    }
    ok = ok &&
         cs_join_inputs(inputs, options->input.count, &self->format.channels, options->start, options->end,
                        &self->join, error) &&
         check_join(self, error);
    if (ok && self->world->rank == 0)
        cs_warn_of_unused_inputs(inputs, options->input.count, &self->join, options->start || options->end);
    for (int i = 0; i < options->input.count; i++)
        cs_dataset_close(inputs[i]);
    return cs_world_agree(self->world, ok, error);
}

static bool choose_channels(importer *self, cs_error *error) {
    const settings *options = self->options;
    cs_channels *channels = &self->format.channels;
    if (!cs_channels_from_option(&options->channels, channels, error))
        return false;
    for (int k = 0; k < channels->count; k++)
        if (cs_channel_from_grid(channels->names[k]))
            return cs_fail_usage(error,
                                 "--channels: %s comes from the grid whenever it is read; leave it out here",
                                 channels->names[k]);
    if ((int64_t)options->grid.values[0] * options->grid.values[1] > CS_MAX_GRID_POINTS)
        return cs_fail_usage(error, "--grid: it is beyond the limit of %d points; choose a smaller one",
                             CS_MAX_GRID_POINTS);
    return cs_default_channels(options->input.values[0], self->world, channels, error);
}

static bool run(void *parsed, const cs_job *job, cs_error *error) {
    const settings *options = parsed;
    const cs_world *world = job->world;
    importer self = {.options = options,
                     .world = world,
                     .singles.path = options->output,
                     .format = {.grid = &self.grid, .type = options->dtype}};
    int64_t kept = 0;
    bool ok = choose_channels(&self, error) && join_inputs(&self, error) &&
              cs_world_agree(world, settle_format(&self, error), error) &&
              write_samples(&self, job, &kept, error);
    if (ok && world->rank == 0)
        printf(
            "Imported %lld samples of %d channels on %d x %d to %s (%lld with labels, %lld already there)\n",
            (long long)self.join.count, self.format.channels.count, self.grid.height, self.grid.width,
            options->output, (long long)self.join.labelled, (long long)kept);
    for (int part = 0; part <= CS_MAX_CHANNELS; part++)
        cs_source_close(self.sources[part]);
    cs_join_free(&self.join);
    cs_grid_free(&self.grid);
    free(self.label_origin);
    free(self.recipe);
    free(self.input_keys);
    cs_sample_folder_free(&self.singles);
    return ok;
}

const cs_command cs_import_command = {
    .name = "import",
    .summary = "join, select and regrid variables into training samples",
    .description =
        "Joins variables and labels from separate files by their times, converts known units, and regrids: "
        "fields bilinearly and periodically, labels by the nearest point.\n\n"
        "It can be stopped and run again. Finished files are kept unless their inputs or the options have "
        "changed, and so is the finished part of a merged file. SIGTERM, SIGUSR1, SIGINT and --max-time stop "
        "it with status 75.",
    .examples =
        "climseg-data import era5 masks --channels TMQ U850 V850 PSL --grid 768 1152 --output samples\n"
        "mpiexec -n 16 climseg-data import cmip --start 1990 --end 1999 --merged --dtype float16 --output "
        "samples",
    .groups = (const cs_option_group[]){{"Options", OPTIONS, 0},
                                        {"Time", cs_time_limit_options, offsetof(settings, limits)},
                                        {0}},
    .settings_size = sizeof(settings),
    .run = run,
    .resumable = true,
};
