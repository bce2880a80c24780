#include "data-tools/commands.h"

#include "core/base/numeric.h"
#include "core/base/progress.h"
#include "core/base/text_stream.h"
#include "core/networks/network.h"
#include "data-tools/sample_folder.h"
#include "data-tools/scene.h"
#include "data-tools/writer_merged.h"
#include "io/field/vocabulary.h"
#include "io/file/files.h"
#include "io/file/overwrite.h"
#include "io/layout/source.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    const char *output, *start, *tracks;
    int samples, steps_per_file;
    int64_t seed;
    cs_int_list grid;
    cs_layout layout;
    cs_stored_type dtype;
    bool crowded, overwrite;
} settings;

#define LABEL_ORIGIN "synthetic scenes from climseg-data synth"
#define TRACKS_HEADING "id,class,step,time,lat,lon\n"

static const cs_option OPTIONS[] = {
    {"output", CS_FIELD(settings, output), .value_name = "DIR", .required = true, .positional = true,
     .help = "The folder to write to."},
    {"samples", CS_FIELD(settings, samples), .fallback = "40", CS_RANGE(1, CS_MAX_FILE_STEPS),
     .help = "How many scenes, 3 hours apart."},
    {"grid", CS_FIELD(settings, grid), .value_name = "H W", .count = 2, .fallback = "96 144",
     CS_RANGE(1, CS_MAX_GRID_SIDE), .help = "Latitudes and longitudes of the global grid."},
    {"layout", CS_FIELD(settings, layout), .choices = cs_layout_names, .fallback = "single",
     .help = "The kind of files."},
    {"dtype", CS_FIELD(settings, dtype), .choices = cs_stored_type_names, .fallback = "float32",
     .help = "How the single and the merged layout store fields."},
    {"steps-per-file", CS_FIELD(settings, steps_per_file), .fallback = "1", CS_RANGE(1, CS_MAX_FILE_STEPS),
     .help = "Time steps in each file of the netcdf layout."},
    {"seed", CS_FIELD(settings, seed), .fallback = "0", .help = "Other seeds give other weather."},
    {"start", CS_FIELD(settings, start), .value_name = "DATE", .fallback = "2000-01-01",
     .help = "The first scene's time."},
    {"crowded", CS_FIELD(settings, crowded),
     .help = "Draw five times as many cyclones, in pairs whose paths cross, to test tracking."},
    {"tracks", CS_FIELD(settings, tracks), .value_name = "FILE",
     .help = "Also write the true centres of the labelled storms as CSV: id, class, step, time, lat, lon."},
    {"overwrite", CS_FIELD(settings, overwrite), .help = "Replace files that do not hold these same scenes."},
    {0}};

typedef struct {
    const settings *options;
    cs_grid grid;
    cs_time start;
    cs_sample_format format;
    cs_sample_folder folder; // with a pair's labels after all the data
} series;

static cs_time time_of(const series *self, int64_t step) {
    return (cs_time){self->start.seconds + step * 3 * 3600, self->start.calendar};
}

static cs_climate climate_of(const series *self) {
    return (cs_climate){(uint64_t)self->options->seed, self->options->crowded};
}

static bool make_scene(void *context, int64_t step, cs_sample_values *values, cs_error *error) {
    (void)error;
    const series *self = context;
    values->time = time_of(self, step);
    cs_scene_draw(climate_of(self), &self->grid, step, values->fields, values->labels);
    return true;
}

static void list_files(series *self) {
    const settings *options = self->options;
    if (options->layout == CS_LAYOUT_MERGED) {
        cs_sample_folder_add(&self->folder, cs_copy_text(CS_MERGED_NAME));
        return;
    }
    for (int64_t first = 0; first < options->samples; first += options->steps_per_file) {
        char *stem = cs_sample_file_stem(time_of(self, first), 1);
        cs_sample_folder_add(&self->folder,
                             cs_format("%s.%s", stem, options->layout == CS_LAYOUT_NETCDF ? "nc" : "h5"));
        free(stem);
    }
    for (int i = 0; options->layout == CS_LAYOUT_PAIR && i < options->samples; i++)
        cs_sample_folder_add(&self->folder, cs_labels_companion(self->folder.names[i]));
}

static bool check_replaceable(const series *self, const char *name, cs_error *error) {
    char *path = cs_path_join(self->folder.path, name);
    cs_sample_origin origin = cs_sample_origin_read(path);
    // The first release wrote no recipe.
    const bool own = origin.recipe ? strcmp(origin.recipe, self->format.recipe) == 0
                                   : origin.label_origin && strcmp(origin.label_origin, LABEL_ORIGIN) == 0;
    const bool ok =
        !origin.exists || own || cs_refuse_to_replace(path, "holds other data than these scenes", error);
    cs_sample_origin_free(&origin);
    free(path);
    return ok;
}

static bool reserve_files(const series *self, const cs_job *job, cs_error *error) {
    const settings *options = self->options;
    const cs_world *world = job->world;
    bool ok = world->rank > 0 ||
              (cs_sample_folder_claim(&self->folder, job->claims, error) &&
               (!options->tracks ||
                (cs_claim_file(job->claims, options->tracks, "tracks", error) &&
                 (options->overwrite ||
                  cs_check_text_output(options->tracks, TRACKS_HEADING, "a table of true tracks", error)))));
    if (!cs_world_agree(world, ok, error))
        return false;
    for (int64_t i = world->rank; ok && !options->overwrite && i < self->folder.count; i += world->size)
        ok = check_replaceable(self, self->folder.names[i], error);
    return cs_world_agree(world, ok, error);
}

static bool write_file(series *self, int64_t first, int64_t count, cs_sample_values *values,
                       cs_error *error) {
    cs_layout layout = self->options->layout;
    char *path = cs_path_join(self->folder.path, self->folder.names[first / self->options->steps_per_file]);
    bool ok =
        layout == CS_LAYOUT_NETCDF
            ? cs_write_netcdf_samples(path, &self->format, first, count, make_scene, self, values, error)
            : make_scene(self, first, values, error) &&
                  cs_write_hdf5_sample(path, layout, &self->format, values, error);
    free(path);
    return ok;
}

static bool write_files(series *self, const cs_world *world, cs_error *error) {
    int64_t samples = self->options->samples, steps = self->options->steps_per_file;
    cs_sample_values values;
    bool ok = cs_sample_values_create(&self->format, world, &values, error);
    cs_progress progress = cs_progress_start(world->rank == 0, "writing", 0, samples);
    for (int64_t first = world->rank * steps; ok && first < samples; first += world->size * steps) {
        cs_progress_update(&progress, first, NULL);
        ok = write_file(self, first, CS_MIN(steps, samples - first), &values, error);
    }
    cs_progress_clear(&progress);
    cs_sample_values_free(&values);
    return cs_world_agree(world, ok, error);
}

static bool write_merged(series *self, const cs_world *world, cs_error *error) {
    char *path = cs_path_join(self->options->output, CS_MERGED_NAME);
    cs_time *times = cs_alloc(self->options->samples, sizeof *times);
    for (int step = 0; step < self->options->samples; step++)
        times[step] = time_of(self, step);
    const cs_merged_plan plan = {path, &self->format, self->options->samples, times, true, make_scene,
                                 self, NULL};
    bool ok = cs_write_merged_file(&plan, world, &(int64_t){0}, error);
    free(times);
    free(path);
    return ok;
}

static bool write_tracks(const series *self, cs_error *error) {
    cs_text_stream stream;
    FILE *out = cs_text_stream_open(&stream);
    fputs(TRACKS_HEADING, out);
    for (int step = 0; step < self->options->samples; step++) {
        cs_system systems[CS_MAX_SYSTEMS];
        int count = cs_scene_systems(climate_of(self), &self->grid, step, systems);
        char time[CS_TIME_TEXT];
        for (const cs_system *system = systems; system < systems + count; system++)
            if (system->kind <= CS_RIVER)
                fprintf(out, "%lld,%d,%d,%s,%.3f,%.3f\n", (long long)system->id, (int)system->kind, step,
                        cs_time_text(time_of(self, step), time), system->lat, system->lon);
    }
    char *text = cs_text_stream_close(&stream);
    bool ok = cs_replace_file(self->options->tracks, text, stream.size, error);
    free(text);
    return ok;
}

static bool check_settings(const settings *options, cs_time *start, cs_error *error) {
    if (!cs_time_parse(options->start, CS_CALENDAR_STANDARD, start) || start->seconds % (3 * 3600) ||
        cs_time_date(*start).year < 1 || cs_time_date(*start).year > 8000)
        return cs_fail_usage(
            error,
            "--start: '%s' is no date at a multiple of 3 hours; write it as 2000-01-31 or 2000-01-31T06:00",
            options->start);
    if (options->dtype == CS_STORE_FLOAT16 && options->layout != CS_LAYOUT_SINGLE &&
        options->layout != CS_LAYOUT_MERGED)
        return cs_fail_usage(error, "--dtype: the %s layout has no float16; use --layout single or merged",
                             cs_layout_names[options->layout]);
    if (options->steps_per_file > 1 && options->layout != CS_LAYOUT_NETCDF)
        return cs_fail_usage(error,
                             "--steps-per-file: only NetCDF files have several steps; add --layout netcdf");
    if ((int64_t)options->grid.values[0] * options->grid.values[1] > CS_MAX_GRID_POINTS)
        return cs_fail_usage(error, "--grid: it is beyond the limit of %d points; choose a smaller one",
                             CS_MAX_GRID_POINTS);
    return true;
}

static bool run(void *parsed, const cs_job *job, cs_error *error) {
    const settings *options = parsed;
    const cs_world *world = job->world;
    series self = {.options = options, .folder.path = options->output};
    if (!check_settings(options, &self.start, error))
        return false;
    char start[CS_TIME_TEXT];
    char *recipe =
        cs_format("%ssynthetic scenes of seed %lld on %d x %d from %s", options->crowded ? "crowded " : "",
                  (long long)options->seed, options->grid.values[0], options->grid.values[1],
                  cs_time_text(self.start, start));
    self.grid = cs_grid_global(options->grid.values[0], options->grid.values[1]);
    self.format = (cs_sample_format){.grid = &self.grid,
                                     .channels.count = CS_CAM5_CHANNELS,
                                     .type = options->dtype,
                                     .label_origin = LABEL_ORIGIN,
                                     .recipe = recipe};
    for (int k = 0; k < CS_CAM5_CHANNELS; k++) {
        snprintf(self.format.channels.names[k], CS_CHANNEL_NAME_SIZE, "%s", cs_cam5_name(k));
        snprintf(self.format.units[k], CS_CHANNEL_NAME_SIZE, "%s", cs_units_of(cs_cam5_name(k)));
    }
    list_files(&self);
    bool ok = reserve_files(&self, job, error) &&
              (options->layout == CS_LAYOUT_MERGED ? write_merged : write_files)(&self, world, error) &&
              (world->rank > 0 || !options->tracks || write_tracks(&self, error));
    if (ok && world->rank == 0) {
        cs_sample_folder_warn_of_others(&self.folder);
        printf("Wrote %d synthetic samples of %d x %d to %s\n", options->samples, self.grid.height,
               self.grid.width, options->output);
    }
    cs_sample_folder_free(&self.folder);
    free(recipe);
    cs_grid_free(&self.grid);
    return ok;
}

const cs_command cs_synth_command = {
    .name = "synth",
    .summary = "write labelled synthetic scenes",
    .description =
        "Writes the 16 CAM5 fields with labels. Cyclones are warm, moist, rotating lows, and rivers are "
        "long moist filaments; both move from step to step among look-alikes: a moist tropical belt, "
        "moist clusters that do not rotate, and dry lows. The files depend on the seed, not on the "
        "number of ranks.",
    .examples = "climseg-data synth --output data --samples 100 --grid 192 288",
    .groups = (const cs_option_group[]){{"Options", OPTIONS, 0}, {0}},
    .settings_size = sizeof(settings),
    .run = run,
};
