#include "data-tools/commands.h"

#include "core/base/memory.h"
#include "core/base/numeric.h"
#include "core/base/progress.h"
#include "core/net/objective.h"
#include "data-tools/label_output.h"
#include "data-tools/threshold.h"
#include "io/file/overwrite.h"
#include "io/output/backdrop.h"
#include "io/output/map_picture.h"
#include "io/output/mask_pictures.h"
#include "io/sample/mask_folder.h"
#include "src/monitor/supervisor.h"
#include "src/options/stop.h"

#include <stdlib.h>

typedef enum { RIVERS_AUTO, RIVERS_TMQ, RIVERS_IVT } river_method;
static const char *const RIVER_METHODS[] = {"auto", "tmq", "ivt", NULL};

typedef struct {
    cs_text_list datadir, channels;
    cs_archive_settings archive;
    const char *output, *coastlines;
    bool list, png, overwrite;
    cs_time_limits limits;
    river_method method;
    cs_river_rule river;
    cs_cyclone_rule cyclone;
} settings;

#define THRESHOLD(name, field, value, unit, text)                                                            \
    {                                                                                                        \
        name, CS_FIELD(settings, field), .value_name = (unit), .fallback = (value), CS_RANGE(0, INFINITY),   \
                                         .help = (text)                                                      \
    }

static const cs_option OPTIONS[] = {
    CS_DATADIR_OPTION(settings),
    {"output", CS_FIELD(settings, output), .value_name = "DIR", .required = true,
     .help = "The folder for the masks."},
    CS_ASSIGNMENTS_OPTION(settings, channels),
    {"list", CS_FIELD(settings, list),
     .help = "Print each cyclone's time, place, pressure and wind. To that end, finished steps are labelled "
             "again."},
    {"png", CS_FIELD(settings, png),
     .help = "Draw a map of each step, with the labels outlined on the field that rivers are sought in."},
    {"coastlines", CS_FIELD(settings, coastlines), .value_name = "FILE",
     .help =
         "A shapefile for the pictures, or none. Without it, Natural Earth's is used if it is installed."},
    {"overwrite", CS_FIELD(settings, overwrite), .help = "Replace masks of other inputs and programs."},
    {0}};

static const cs_option RIVER_OPTIONS[] = {
    {"river-rule", CS_FIELD(settings, method), .choices = RIVER_METHODS, .fallback = "auto",
     .help =
         "Find rivers by water vapour or by its transport; auto takes the transport where a file has it."},
    THRESHOLD("tmq-threshold", river.tmq, "24", "KG/M2",
              "The least water vapour, after the taper toward the equator."),
    THRESHOLD("tmq-taper", river.taper, "19", "DEGREES", "The s of the taper 1 - exp(-lat^2 / (2 s^2))."),
    THRESHOLD("tmq-length", river.tmq_length, "1500", "KM", "The least length of a region of water vapour."),
    THRESHOLD("tmq-width", river.tmq_width, "1000", "KM", "Its greatest mean width."),
    {0}};

static const cs_option RIDGE_OPTIONS[] = {
    THRESHOLD("ivt-laplacian", river.laplacian, "20000", "KG/M/S/RAD2",
              "How far below 0 the transport's Laplacian must be."),
    THRESHOLD("ivt-latitude", river.latitude, "15", "DEGREES", "How far from the equator it must lie."),
    THRESHOLD("ivt-area", river.area, "4e5", "KM2", "The least area of such a region."),
    {0}};

static const cs_option FIXED_OPTIONS[] = {
    THRESHOLD("ivt-threshold", river.ivt, "250", "KG/M/S",
              "The least transport. Giving any of these three options chooses this rule in place of the "
              "Laplacian."),
    THRESHOLD("ivt-length", river.ivt_length, "2000", "KM", "The least length of a region of transport."),
    THRESHOLD("ivt-aspect", river.ivt_aspect, "2", "RATIO", "Its least length over its mean width."),
    {0}};

static const cs_option CYCLONE_OPTIONS[] = {
    THRESHOLD("cyclone-latitude", cyclone.max_latitude, "50", "DEGREES",
              "How far from the equator a centre may lie."),
    THRESHOLD("cyclone-rise", cyclone.rise, "200", "PA",
              "The rise in pressure that must close around the centre."),
    THRESHOLD("cyclone-distance", cyclone.rise_distance, "5.5", "DEGREES", "How near it must close."),
    THRESHOLD("cyclone-wind", cyclone.wind, "17", "M/S",
              "The least mean cyclonic wind on some ring within 3 degrees."),
    THRESHOLD("cyclone-warm-core", cyclone.warm_core, "1", "K",
              "A warm core: T500 or T200 within 2 degrees, above that at 4 to 6."),
    THRESHOLD("cyclone-moist-core", cyclone.moist_core, "45", "KG/M2",
              "A moist core: the mean water vapour within 2 degrees."),
    THRESHOLD("cyclone-radius", cyclone.radius, "4", "DEGREES", "The radius of the disc that is labelled."),
    {0}};

// Of two that serve the same end, the first is preferred.
enum { TMQ, IVT, PSL, U850, V850, UBOT, VBOT, T500, T200, FIELDS };
static const char *const FIELD_NAMES[] = {"TMQ",  "IVT",  "PSL",  "U850", "V850",
                                          "UBOT", "VBOT", "T500", "T200"};

enum { SAMPLES, KEPT, CYCLONES, RIVERS, BY_VAPOUR, WITHOUT_CYCLONE_FIELDS, WITHOUT_RIVER_FIELDS, COUNTS };
enum { LISTED_CYCLONES = 100 };

typedef struct {
    const settings *options;
    cs_dataset *dataset;
    cs_label_task task;
    cs_coast coast;
    cs_supervisor supervisor;
    int64_t counts[COUNTS];
    cs_progress progress;
} labeller;

// One sample's planes, and what the rules make of them.
typedef struct {
    const cs_dataset *dataset;
    int64_t sample;
    cs_grid grid;
    size_t pixels;
    float *fields;
    uint8_t *labels;
    cs_laplacian_row *laplacian;
    cs_weather weather;
    bool finds_rivers, finds_cyclones;
} workspace;

static float *plane(const workspace *work, int field) {
    return cs_dataset_has(work->dataset, work->sample, field) ? work->fields + field * work->pixels : NULL;
}

static bool choose_fields(workspace *work, river_method method, cs_error *error) {
    bool aloft = plane(work, U850) && plane(work, V850);
    cs_weather *weather = &work->weather;
    *weather = (cs_weather){.grid = &work->grid,
                            .vapour = plane(work, TMQ),
                            .transport = method != RIVERS_TMQ ? plane(work, IVT) : NULL,
                            .pressure = plane(work, PSL),
                            .east_wind = plane(work, aloft ? U850 : UBOT),
                            .north_wind = plane(work, aloft ? V850 : VBOT),
                            .temperature = plane(work, plane(work, T500) ? T500 : T200),
                            .laplacian = work->laplacian};
    work->finds_rivers = weather->transport || (weather->vapour && method != RIVERS_IVT);
    work->finds_cyclones = weather->pressure && weather->east_wind && weather->north_wind &&
                           (weather->vapour || weather->temperature);
    if (work->finds_rivers || (work->finds_cyclones && method == RIVERS_AUTO))
        return true;
    const cs_data_archive *archive = &work->dataset->joined->archive;
    cs_source *source = cs_data_archive_source(archive, cs_dataset_file_of(work->dataset, work->sample)->name,
                                               NULL, CS_PLAIN, error);
    char time[CS_TIME_TEXT];
    cs_time_text(work->dataset->samples[work->sample].time, time);
    if (source)
        cs_error_set(error, CS_EXIT_FAILED,
                     "%s: rivers need %s%s%s; add the files that hold it. The file has: %s",
                     source->store.path,
                     method == RIVERS_AUTO  ? "TMQ or IVT"
                     : method == RIVERS_TMQ ? "TMQ"
                                            : "IVT",
                     archive->kind_count > 1 && time[0] ? " at " : "", archive->kind_count > 1 ? time : "",
                     source->inventory);
    cs_source_close(source);
    return false;
}

// Where it is missing, a pixel stays unlabelled.
static int deciding_field(const workspace *work) {
    return work->weather.transport ? IVT : work->finds_rivers ? TMQ : PSL;
}

static void label_step(labeller *self, workspace *work) {
    const cs_weather *weather = &work->weather;
    const float *deciding = work->fields + deciding_field(work) * work->pixels;
    uint8_t *labels = work->labels;
    const size_t pixels = work->pixels;
#pragma omp simd
    for (size_t i = 0; i < pixels; i++)
        labels[i] = deciding[i] != deciding[i] ? CS_UNLABELLED : 0;
    cs_cyclone found[LISTED_CYCLONES];
    self->counts[SAMPLES]++;
    self->counts[BY_VAPOUR] += work->finds_rivers && !weather->transport;
    self->counts[WITHOUT_RIVER_FIELDS] += !work->finds_rivers;
    self->counts[WITHOUT_CYCLONE_FIELDS] += !work->finds_cyclones;
    self->counts[RIVERS] +=
        work->finds_rivers ? cs_label_rivers(weather, &self->options->river, work->labels) : 0;
    int cyclones = work->finds_cyclones ? cs_label_cyclones(weather, &self->options->cyclone, work->labels,
                                                            found, LISTED_CYCLONES)
                                        : 0;
    self->counts[CYCLONES] += cyclones;
    for (int i = 0; self->options->list && i < CS_MIN(cyclones, LISTED_CYCLONES); i++) {
        char time[CS_TIME_TEXT];
        cs_progress_clear(&self->progress);
        printf("%s %s: cyclone at %.2f N %.2f E, %.1f hPa, %.1f m/s\n",
               cs_dataset_file_of(work->dataset, work->sample)->name,
               cs_time_text(work->dataset->samples[work->sample].time, time), found[i].lat, found[i].lon,
               found[i].pressure / 100, found[i].wind);
    }
}

static bool draw_step(const labeller *self, const workspace *work, int64_t file, int step, cs_error *error) {
    const int field = deciding_field(work);
    const cs_data_file *input = &self->dataset->files[file];
    char *name = cs_dataset_sample_name(self->dataset, input->first_sample + step),
         *label = cs_field_label(FIELD_NAMES[field], cs_units_of(FIELD_NAMES[field])),
         *path = cs_mask_picture_path(self->options->output, input, step);
    const cs_map_picture picture = {.grid = &work->grid,
                                    .time = self->dataset->samples[work->sample].time,
                                    .sample = name,
                                    .field = work->fields + field * work->pixels,
                                    .field_label = label,
                                    .mask = work->labels,
                                    .sought = work->finds_cyclones << CS_CYCLONE | work->finds_rivers
                                                                                       << CS_RIVER,
                                    .maker = "Labelled by threshold rules",
                                    .coast = &self->coast};
    const bool ok = cs_map_picture_write(&picture, path, error);
    free(path);
    free(label);
    free(name);
    return ok;
}

static bool write_mask(labeller *self, workspace *work, int64_t file, cs_label_progress progress,
                       cs_error *error) {
    const cs_data_file *input = &self->dataset->files[file];
    char *origin = cs_format("threshold rules of climseg-data label (rivers %s, cyclones %s)",
                             !work->finds_rivers       ? "not sought"
                             : work->weather.transport ? "from IVT"
                                                       : "from TMQ",
                             work->finds_cyclones ? "from pressure, wind and core" : "not sought");
    cs_label_output output;
    bool ok = cs_label_output_open(&output, &self->task, file, progress, &work->grid, origin, error);
    for (int step = progress.done_steps; ok && step < input->steps && !self->supervisor.stopping; step++) {
        work->sample = input->first_sample + step;
        ok = choose_fields(work, self->options->method, error) &&
             cs_dataset_read(self->dataset, work->sample, &(cs_request){.fields = work->fields}, error);
        if (ok)
            label_step(self, work);
        ok = ok && (!self->options->png || draw_step(self, work, file, step, error)) &&
             cs_label_output_add(&output, work->labels, error);
        cs_progress_update(&self->progress, self->dataset->files[file].first_sample + step, NULL);
        cs_supervisor_wants_stop(&self->supervisor);
    }
    free(origin);
    return cs_label_output_close(&output, ok, error);
}

static bool label_file(labeller *self, int64_t file, cs_label_progress progress, cs_error *error) {
    char *path = cs_dataset_path(self->dataset, file);
    const cs_data_file *input = &self->dataset->files[file];
    workspace work = {self->dataset, input->first_sample, .pixels = (size_t)input->height * input->width};
    bool ok = cs_memory_fits((4.0 * FIELDS + 16) * (double)work.pixels, self->dataset->world->node_size, path,
                             "use fewer ranks a node", error) &&
              cs_dataset_read_grid(self->dataset, file, &work.grid, error);
    if (ok) {
        if (file == 0)
            cs_print_indented(self->dataset->matches);
        work.fields = cs_alloc(FIELDS * work.pixels, sizeof(float));
        work.labels = cs_alloc(work.pixels, 1);
        work.laplacian = cs_laplacian_plan(&work.grid);
        ok = choose_fields(&work, self->options->method, error) &&
             write_mask(self, &work, file, progress, error);
    }
    free(work.fields);
    free(work.labels);
    free(work.laplacian);
    cs_grid_free(&work.grid);
    free(path);
    return ok;
}

static char *describe_rules(const settings *options) {
    char *text = cs_copy_text("");
    const cs_option *tables[] = {RIVER_OPTIONS, options->river.fixed_ivt ? FIXED_OPTIONS : RIDGE_OPTIONS,
                                 CYCLONE_OPTIONS};
    for (int i = 0; i < CS_COUNT(tables); i++)
        for (const cs_option *row = tables[i]; row->name; row++)
            if (row->type == CS_OPTION_REAL)
                cs_append(&text, "%s--%s %.15g", text[0] ? " " : "", row->name,
                          *(const double *)((const char *)options + row->offset));
    return text;
}

static bool label_own_files(labeller *self, cs_error *error) {
    const cs_dataset *dataset = self->dataset;
    cs_label_progress *progress = cs_alloc((size_t)dataset->file_count, sizeof *progress);
    bool ok = true;
    for (int64_t file = dataset->rank; ok && file < dataset->file_count; file += dataset->ranks) {
        ok = cs_label_output_survey(&self->task, file, &progress[file], error);
        self->counts[KEPT] += progress[file].done_steps;
        cs_region_tick(self->supervisor.observer);
    }
    ok = cs_world_agree(dataset->world, ok, error);
    self->progress = cs_progress_start(dataset->rank == 0, "labelling", 0, dataset->count);
    for (int64_t file = dataset->rank; ok && file < dataset->file_count && !self->supervisor.stopping;
         file += dataset->ranks)
        ok = progress[file].done_steps == dataset->files[file].steps ||
             label_file(self, file, progress[file], error);
    cs_progress_clear(&self->progress);
    free(progress);
    return cs_world_agree(dataset->world, ok, error);
}

static bool label_all(labeller *self, cs_error *error) {
    const cs_dataset *dataset = self->dataset;
    if (!label_own_files(self, error))
        return false;
    cs_allreduce(self->counts, COUNTS, MPI_INT64_T, MPI_SUM, dataset->comm);
    const int64_t done = self->counts[SAMPLES] + self->counts[KEPT];
    if (done < dataset->count)
        return cs_supervisor_report_stop(&self->supervisor, done, dataset->count, error);
    if (dataset->rank > 0)
        return true;
    if (self->counts[WITHOUT_CYCLONE_FIELDS])
        cs_warn("no cyclones were sought in %lld samples, which lack PSL, winds, or both TMQ and temperature",
                (long long)self->counts[WITHOUT_CYCLONE_FIELDS]);
    if (self->counts[WITHOUT_RIVER_FIELDS])
        cs_warn("no rivers were sought in %lld samples, which lack both TMQ and IVT",
                (long long)self->counts[WITHOUT_RIVER_FIELDS]);
    if (self->counts[BY_VAPOUR])
        cs_warn("rivers were sought in TMQ alone in %lld samples, and that rule agrees poorly with experts "
                "(IoU 0.029); "
                "give IVT, or use a published model: climseg-model fetch ncar-cgnet-tmq DIR",
                (long long)self->counts[BY_VAPOUR]);
    printf("Wrote threshold labels of %lld samples to %s: %lld cyclones, %lld rivers\n",
           (long long)self->counts[SAMPLES], self->options->output, (long long)self->counts[CYCLONES],
           (long long)self->counts[RIVERS]);
    if (self->counts[KEPT])
        printf("Already finished: %lld samples\n", (long long)self->counts[KEPT]);
    return true;
}

// Files that cannot be joined, such as several regions at one time, are labelled one by one if each has
// enough.
static cs_dataset *open_inputs(const cs_selection *selection, const cs_channels *channels,
                               const cs_world *world, cs_error *error) {
    cs_dataset_options options = {.channels = channels, .optional_channels = true};
    cs_dataset *dataset = cs_dataset_open(selection, &options, world, error);
    if (dataset || selection->recursive)
        return dataset;
    options.alone = true;
    dataset = cs_dataset_open(selection, &options, world, &(cs_error){0});
    for (int64_t sample = 0; dataset && sample < dataset->count; sample++) {
        if (!cs_dataset_has(dataset, sample, TMQ) && !cs_dataset_has(dataset, sample, IVT)) {
            cs_dataset_close(dataset);
            return NULL;
        }
    }
    return dataset;
}

// The name of one of the table's options that the user gave, or NULL.
static const char *given_among(const cs_option *table, const settings *options, const cs_job *job) {
    while (table->name && !cs_options_given(job->options, (const char *)options + table->offset))
        table++;
    return table->name;
}

static bool run(void *parsed, const cs_job *job, cs_error *error) {
    settings *options = parsed;
    const char *fixed = given_among(FIXED_OPTIONS, options, job),
               *ridge = given_among(RIDGE_OPTIONS, options, job);
    if (fixed && ridge)
        return cs_fail_usage(error, "--%s and --%s belong to different rules; give only one of them", fixed,
                             ridge);
    options->river.fixed_ivt = fixed != NULL;
    cs_channels channels = {.count = FIELDS};
    for (int field = 0; field < FIELDS; field++)
        snprintf(channels.names[field], CS_CHANNEL_NAME_SIZE, "%s", FIELD_NAMES[field]);
    if (!cs_check_assignments(&options->channels, error))
        return false;
    const cs_selection selection = cs_selection_of(&options->archive, &options->datadir, &options->channels);
    cs_dataset *dataset = open_inputs(&selection, &channels, job->world, error);
    if (!dataset)
        return false;
    char *thresholds = describe_rules(options),
         *method = cs_format("--river-rule %s", RIVER_METHODS[options->method]);
    for (int i = 0; i < options->channels.count; i++)
        cs_append(&method, "%s %s", i ? "" : " --channels", options->channels.values[i]);
    char *first = cs_dataset_path(dataset, 0), *input_folder = cs_real_folder(first);
    labeller self = {
        .options = options, .dataset = dataset, .supervisor = cs_supervisor_start(job, &options->limits)};
    self.task = (cs_label_task){dataset,
                                options->output,
                                input_folder,
                                thresholds,
                                method,
                                options->png,
                                options->overwrite,
                                .repeat = options->list && !cs_requeued(),
                                .observer = self.supervisor.observer};
    bool ok =
        cs_refuse_to_overwrite(dataset, options->output, error) &&
        cs_world_agree(job->world, !options->png || cs_coast_read(&self.coast, options->coastlines, error),
                       error) &&
        cs_world_agree(job->world,
                       dataset->rank > 0 || cs_claim_masks(job->claims, dataset, options->output, error),
                       error) &&
        label_all(&self, error);
    cs_supervisor_end(&self.supervisor);
    cs_coast_free(&self.coast);
    free(input_folder);
    free(first);
    free(method);
    free(thresholds);
    cs_dataset_close(dataset);
    return ok;
}

const cs_command cs_label_command = {
    .name = "label",
    .summary = "make threshold labels for unlabelled data",
    .description =
        "Writes X.mask.nc for each input X, marked as threshold labels, with the thresholds. climseg-train "
        "joins the masks with their fields; climseg-eval --predictions and climseg-events take them as they "
        "are.\n\n"
        "A river is a ridge in the transport of water vapour, as in TempestExtremes; or without that field, "
        "a long, narrow region of water vapour. A cyclone is a "
        "pressure minimum with a closed rise around it, cyclonic wind, and a warm or moist core.\n\n"
        "A second run keeps what is finished, also within a file. SIGTERM, SIGUSR1, SIGINT and --max-time "
        "stop it with status 75.",
    .examples = "climseg-data label samples --output masks --list --png",
    .groups = (const cs_option_group[]){{"Options", OPTIONS, 0},
                                        CS_ARCHIVE_GROUP(settings, archive, CS_ARCHIVE_OPTIONS),
                                        {"Rivers", RIVER_OPTIONS, 0},
                                        {"Rivers by the Laplacian of IVT", RIDGE_OPTIONS, 0},
                                        {"Rivers by a fixed IVT", FIXED_OPTIONS, 0},
                                        {"Cyclones", CYCLONE_OPTIONS, 0},
                                        {"Time", cs_time_limit_options, offsetof(settings, limits)},
                                        {0}},
    .settings_size = sizeof(settings),
    .run = run,
    .resumable = true,
};
