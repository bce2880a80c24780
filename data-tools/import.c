#include "data-tools/commands.h"

#include "core/base/memory.h"
#include "core/base/progress.h"
#include "core/base/random.h"
#include "io/file/files.h"
#include "io/sample/matching.h"

#include "core/networks/network.h"
#include "data-tools/omissions.h"
#include "data-tools/sample_folder.h"
#include "data-tools/writer_merged.h"
#include "io/file/identity.h"
#include "io/file/overwrite.h"
#include "io/file/resume_log.h"

#include <stdlib.h>
#include <string.h>

typedef enum { AS_HDF5, AS_NETCDF } sample_format;
static const char *const FORMAT_NAMES[] = {"hdf5", "netcdf", NULL};

typedef struct {
    cs_text_list input, channels;
    cs_archive_settings archive;
    const char *output;
    sample_format format;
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
             "has, and those that are joined with it."},
    {"grid", CS_FIELD(settings, grid), .value_name = "H W", .count = 2, CS_RANGE(2, CS_MAX_GRID_SIDE),
     .help = "Regrid to a global grid from pole to pole; by default to the grid of the first channel."},
    {"format", CS_FIELD(settings, format), .choices = FORMAT_NAMES, .fallback = "hdf5",
     .help = "HDF5 is the fastest to train on. NetCDF also opens in xarray and cdo."},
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
    cs_dataset *dataset;
    int64_t count, labelled; // samples
    int64_t *samples;        // those of the dataset, in the order of time and without repeats
    cs_time *times;
    cs_grid grid; // of --grid
    cs_sample_format format;
    char *recipe;
    cs_sample_folder singles; // the samples' own names, also where they are merged
    cs_supervisor supervisor;
    cs_gaps gaps;
} importer;

static bool make_sample(void *context, int64_t sample, cs_sample_values *values, cs_error *error) {
    importer *self = context;
    values->time = self->times[sample];
    if (!cs_dataset_has(self->dataset, self->samples[sample], CS_LABELS))
        values->labels = NULL;
    if (!cs_dataset_read(self->dataset, self->samples[sample],
                         &(cs_request){.fields = values->fields, .labels = values->labels}, error))
        return false;
    cs_gaps_count(&self->gaps, self->format.channels.count,
                  (int64_t)self->format.grid->height * self->format.grid->width, values->fields,
                  values->labels);
    return true;
}

static void list_samples(importer *self) {
    const cs_dataset *dataset = self->dataset;
    self->samples = cs_samples_by_time(dataset);
    self->times = cs_alloc((size_t)dataset->count, sizeof *self->times);
    for (int64_t i = 0; i < dataset->count; i++) {
        const int64_t sample = self->samples[i];
        if (dataset->samples[sample].repeated)
            continue;
        self->labelled += cs_dataset_has(dataset, sample, CS_LABELS);
        self->times[self->count] = dataset->samples[sample].time;
        self->samples[self->count++] = sample;
    }
}

static bool check_calendars(const importer *self, cs_error *error) {
    const cs_time *times = self->times;
    for (int64_t sample = 1; self->options->merged && sample < self->count; sample++)
        if (times[sample - 1].calendar && times[sample].calendar != times[sample - 1].calendar)
            return cs_fail(
                error, "--merged: the inputs have both the %s and the %s calendar; import them apart",
                cs_calendar_name(times[sample - 1].calendar), cs_calendar_name(times[sample].calendar));
    return true;
}

static void warn_of_omissions(const importer *self) {
    const cs_source *first = &self->dataset->joined->description;
    cs_dataset_warn_of_repeats(self->dataset);
    if (self->labelled > 0 && self->labelled < self->count)
        cs_warn("only %lld of the %lld samples have labels", (long long)self->labelled,
                (long long)self->count);
    cs_warn_of_unused_inputs(self->dataset, self->labelled > 0);
    if (first->label_sets > 1)
        cs_warn("left out: all but --label-id %d of the %d sets of labels in %s", self->options->label_id,
                first->label_sets, self->dataset->folder);
}

// The first sample settles the units and, without --grid, the grid.
static bool settle_format(importer *self, cs_error *error) {
    const settings *options = self->options;
    cs_dataset *dataset = self->dataset;
    if (options->grid.count)
        self->grid = cs_grid_global(options->grid.values[0], options->grid.values[1]);
    else if (!cs_dataset_read_grid(dataset, dataset->samples[self->samples[0]].file, &self->grid, error))
        return false;
    cs_dataset_regrid_to(dataset, &self->grid);
    self->format.channels = dataset->channels;
    self->format.label_origin = dataset->joined->description.label_origin;
    memcpy(self->format.units, dataset->units, sizeof dataset->units);
    self->recipe = cs_copy_text("");
    for (int k = 0; k < dataset->channels.count; k++) {
        const char *variable = cs_assigned_variable(&dataset->joined->archive.selection.reading.assignments,
                                                    dataset->channels.names[k]);
        cs_append(&self->recipe, "%s%s%s ", dataset->channels.names[k], variable ? "=" : "",
                  variable ? variable : "");
    }
    cs_append(&self->recipe, "on %d x %d as %s, label set %d", self->grid.height, self->grid.width,
              cs_stored_type_names[options->dtype], options->label_id);
    if (self->world->rank == 0)
        cs_print_indented(dataset->matches);
    return true;
}

// What a file is made of. A rerun keeps a file whose recipe is the same.
static char *recipe_of(const importer *self, int64_t first, int64_t count) {
    const cs_joined_data *data = self->dataset->joined;
    uint64_t key =
        (uint64_t)llround(1e6 * (self->grid.lat[0] + self->grid.lon[0])); // tells grids of one size apart
    for (int64_t i = first; i < first + count; i++) {
        for (int part = 0; part < data->join.parts; part++) {
            const cs_piece piece = cs_joined_piece(data, self->samples[i], part);
            const cs_data_identity *input =
                piece.file < 0 ? NULL : &data->archive.index.files[piece.file].identity;
            key = cs_random_key(cs_random_key(key, input ? cs_random_key(cs_identity_key(&input->data),
                                                                         cs_identity_key(&input->labels))
                                                         : 0),
                                (uint64_t)piece.step);
        }
    }
    return cs_format("%s" RECIPE_INPUTS "%016llx", self->recipe,
                     (unsigned long long)(key ^ (uint64_t)data->archive.index.reading));
}

// Samples of one time, such as an ensemble's or several experts', count as runs.
static char *sample_name(const importer *self, int64_t sample) {
    const cs_time *times = self->times;
    const char *extension = self->options->format == AS_NETCDF ? ".nc" : ".h5";
    if (times[sample].calendar == CS_NO_TIME)
        return cs_format("sample-%08lld%s", (long long)sample, extension);
    int run = 1;
    while (run <= sample && cs_time_compare(times[sample - run], times[sample]) == 0)
        run++;
    char *stem = cs_sample_file_stem(times[sample], run), *name = cs_format("%s%s", stem, extension);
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
    char *input = cs_dataset_path(self->dataset, self->dataset->samples[self->samples[first]].file);
    const product file = {
        cs_path_join(self->options->output, merged ? CS_MERGED_NAME : self->singles.names[first]),
        recipe_of(self, first, merged ? self->count : 1), cs_real_folder(input)};
    free(input);
    return file;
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
                    (self->options->format == AS_NETCDF
                         ? cs_write_netcdf_sample(file.path, &self->format, &values, error)
                         : cs_write_hdf5_sample(file.path, CS_LAYOUT_SINGLE, &self->format, &values, error));
    free_product(&file);
    return ok;
}

static bool write_singles(importer *self, int64_t *kept, cs_error *error) {
    const cs_world *world = self->world;
    // Neighbours stay on one rank, as they tend to share their input files.
    const int64_t first = self->count * world->rank / world->size,
                  count = self->count * (world->rank + 1) / world->size - first;
    cs_sample_values room;
    bool ok = cs_sample_values_create(&self->format, world, &room, error),
         *done = cs_alloc(count + 1, sizeof *done);
    for (int64_t i = 0; ok && i < count; i++) {
        ok = survey_product(self, first + i, &done[i], error);
        *kept += done[i];
    }
    ok = cs_world_agree(world, ok, error);
    int64_t finished = *kept;
    cs_progress progress = cs_progress_start(world->rank == 0, "importing", 0, self->count);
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
           (finished == self->count ||
            cs_supervisor_report_stop(&self->supervisor, finished, self->count, error));
}

static bool write_merged(importer *self, int64_t *kept, cs_error *error) {
    bool done = false;
    if (!cs_world_agree(self->world, self->world->rank > 0 || survey_product(self, 0, &done, error), error))
        return false;
    product file = product_of(self, 0);
    if (done)
        cs_resume_log_remove(file.path);
    cs_broadcast(&done, sizeof done, 0, self->world->comm);
    *kept = self->count;
    self->format.recipe = file.recipe;
    self->format.input_folder = file.input_folder;
    const cs_merged_plan plan = {file.path,          &self->format, self->count, self->times,
                                 self->labelled > 0, make_sample,   self,        &self->supervisor};
    const bool ok = done || cs_write_merged_file(&plan, self->world, kept, error);
    free_product(&file);
    return ok;
}

static bool write_samples(importer *self, const cs_job *job, int64_t *kept, cs_error *error) {
    const settings *options = self->options;
    for (int64_t sample = 0; sample < self->count; sample++)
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
        (options->overwrite || handle_other_form(self, false, error)) &&
        (options->merged ? write_merged : write_singles)(self, kept, error) &&
        (!options->overwrite || handle_other_form(self, true, error));
    if (ok || error->status == CS_EXIT_STOPPED)
        cs_gaps_report(&self->gaps, &self->format.channels, self->world);
    cs_supervisor_end(&self->supervisor);
    if (ok && speaks)
        cs_sample_folder_warn_of_others(options->merged ? &merged : &self->singles);
    return ok;
}

static bool check_options(const settings *options, const cs_channels *channels, cs_error *error) {
    for (int k = 0; k < channels->count; k++)
        if (cs_channel_from_grid(channels->names[k]))
            return cs_fail_usage(error,
                                 "--channels: %s comes from the grid whenever it is read; leave it out here",
                                 channels->names[k]);
    if (options->format == AS_NETCDF && (options->merged || options->dtype != CS_STORE_FLOAT32))
        return cs_fail_usage(error, "--format netcdf writes a float32 file for each sample; leave out %s",
                             options->merged ? "--merged, and join the files with cdo mergetime" : "--dtype");
    return (int64_t)options->grid.values[0] * options->grid.values[1] <= CS_MAX_GRID_POINTS ||
           cs_fail_usage(error, "--grid: it is beyond the limit of %d points; choose a smaller one",
                         CS_MAX_GRID_POINTS);
}

static bool open_inputs(importer *self, cs_error *error) {
    const settings *options = self->options;
    cs_channels channels;
    if (!cs_channels_from_option(&options->channels, &channels, error) ||
        !check_options(options, &channels, error))
        return false;
    const cs_selection selection = cs_selection_of(&options->archive, &options->input, &options->channels);
    const cs_dataset_options reading = {
        &channels,           .all_channels = true,          .lenient = true,
        .want_labels = true, .label_id = options->label_id, .classes = options->classes};
    self->dataset = cs_dataset_open(&selection, &reading, self->world, error);
    if (!self->dataset || !cs_check_has_fields(self->dataset, error) ||
        !cs_refuse_to_overwrite(self->dataset, options->output, error))
        return false;
    list_samples(self);
    if (self->world->rank == 0)
        warn_of_omissions(self);
    return cs_world_agree(self->world, check_calendars(self, error) && settle_format(self, error), error);
}

static bool run(void *parsed, const cs_job *job, cs_error *error) {
    const settings *options = parsed;
    const cs_world *world = job->world;
    importer self = {.options = options,
                     .world = world,
                     .singles.path = options->output,
                     .format = {.grid = &self.grid, .type = options->dtype}};
    int64_t kept = 0;
    const bool ok = open_inputs(&self, error) && write_samples(&self, job, &kept, error);
    if (ok && world->rank == 0)
        printf(
            "Imported %lld samples of %d channels on %d x %d to %s (%lld with labels, %lld already there)\n",
            (long long)self.count, self.format.channels.count, self.grid.height, self.grid.width,
            options->output, (long long)self.labelled, (long long)kept);
    cs_dataset_close(self.dataset);
    cs_grid_free(&self.grid);
    free(self.samples);
    free(self.times);
    free(self.recipe);
    cs_sample_folder_free(&self.singles);
    return ok;
}

const cs_command cs_import_command = {
    .name = "import",
    .summary = "join, select and regrid variables into training samples",
    .description =
        "Copies samples into the form that is fastest to train on. It joins variables and labels from "
        "separate files by their times, converts known units, and regrids: "
        "fields bilinearly and periodically, labels by the nearest point.\n\n"
        "It can be stopped and run again. Finished files are kept unless their inputs or the options have "
        "changed, and so is the finished part of a merged file. SIGTERM, SIGUSR1, SIGINT and --max-time stop "
        "it with status 75.",
    .examples =
        "climseg-data import era5 masks --channels TMQ U850 V850 PSL --grid 768 1152 --output samples\n"
        "mpiexec -n 16 climseg-data import cmip --start 1990 --end 1999 --merged --dtype float16 --output "
        "samples",
    .groups = (const cs_option_group[]){{"Options", OPTIONS, 0},
                                        CS_ARCHIVE_GROUP(settings, archive, cs_labelled_archive_options),
                                        {"Time", cs_time_limit_options, offsetof(settings, limits)},
                                        {0}},
    .settings_size = sizeof(settings),
    .run = run,
    .resumable = true,
};
