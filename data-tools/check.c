#include "data-tools/commands.h"

#include "core/base/memory.h"
#include "core/base/numeric.h"
#include "core/base/progress.h"
#include "core/networks/network.h"
#include "data-tools/odd_files.h"
#include "io/archive/listing.h"
#include "io/file/files.h"
#include "io/layout/cf_labels.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

enum { LINES_A_FILE = 20, BAND_VALUES = 16 << 20 };

typedef struct {
    cs_text_list datadir, channels;
    cs_archive_settings archive;
    int classes;
} settings;

static const cs_option OPTIONS[] = {CS_DATADIR_OPTION(settings),
                                    {"channels", CS_FIELD(settings, channels), .value_name = "NAME...",
                                     .help = "The channels to check; by default all that each file has."},
                                    {"classes", CS_FIELD(settings, classes), .fallback = "3",
                                     CS_RANGE(2, CS_MAX_CLASSES),
                                     .help = "Labels run from 0 to one below this."},
                                    {0}};

typedef struct {
    const cs_world *world;
    int classes;
    cs_selection selection;
    cs_dates dates;
    cs_channels channels;
    cs_listing listing;
    cs_file_portraits *portraits;
    cs_chunk_cache *chunks;
    cs_progress progress;
    int64_t samples, problems, problems_in_file;
    int64_t partly_read; // files
    int64_t masked;      // fields
} checker;

__attribute__((format(printf, 2, 3))) static void report(checker *self, const char *format, ...) {
    self->problems++;
    if (++self->problems_in_file > LINES_A_FILE)
        return;
    char line[sizeof(cs_error)];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    cs_progress_clear(&self->progress);
    printf("%s\n", line);
}

// Archives leave out what lies below the ground, and the sea's variables over land or the other way round.
static bool is_masked(const cs_source_channel *channel, const cs_moments *seen) {
    static const double HIGHEST_GROUND = 400, LOWLAND = 900; // hPa
    const double level = fmax(cs_meaning_of(channel->name).level, cs_meaning_of(channel->origin).level);
    return level >= LOWLAND ||
           (seen->count > 0 &&
            (level >= HIGHEST_GROUND ||
             cs_word_in_list(channel->origin, "sst tos siconc ci sic swh mwd mwp mrso mrsos mrro snw")));
}

// Returns whether the values are plausible.
static bool judge_channel(checker *self, const char *sample, const cs_source_channel *channel,
                          const cs_moments *seen, int64_t pixels) {
    if (seen->count < (double)pixels && is_masked(channel, seen))
        self->masked++;
    else if (seen->count < (double)pixels)
        report(self, "%s: %s has %.0f missing values of %lld", sample, channel->name,
               (double)pixels - seen->count, (long long)pixels);
    float outside = cs_value_outside((float)seen->min, (float)seen->max, channel->plausible.least,
                                     channel->plausible.most);
    if (seen->count > 0 && !isnan(outside))
        report(self, "%s: %s has the absurd value %g; declare it as _FillValue, or correct the units", sample,
               channel->name, (double)outside);
    return isnan(outside);
}

// Adds what is plausible to `totals`, by channel.
static bool check_step(checker *self, const cs_source *source, int step, const char *sample,
                       cs_moments *totals, cs_error *error) {
    int height = source->grid.height, width = source->grid.width, channels = source->channel_count;
    int rows = CS_MAX(1, CS_MIN(height, BAND_VALUES / (CS_MAX(channels, 1) * width)));
    float *fields = cs_resize(NULL, (size_t)rows * width * channels + 1, sizeof *fields);
    uint8_t *labels = cs_alloc((size_t)rows, (size_t)width);
    cs_moments seen[CS_MAX_CHANNELS] = {0};
    int64_t covered = (int64_t)height * width;
    bool ok = true;
    for (int first = 0; ok && first < height; first += rows) {
        cs_request request = {first, CS_MIN(rows, height - first), .fields = fields, .allow_absurd = true};
        int64_t pixels = (int64_t)request.rows * width;
        ok = cs_source_read(source, step, self->classes, &request, error);
        covered -= request.uncovered / CS_MAX(channels, 1);
        for (int k = 0; ok && k < channels; k++) {
            cs_moments band = cs_moments_of(fields + k * pixels, pixels);
            cs_moments_merge(&seen[k], &band);
        }
    }
    for (int k = 0; ok && k < channels; k++)
        if (judge_channel(self, sample, &source->channels[k], &seen[k], covered))
            cs_moments_merge(&totals[k], &seen[k]);
    for (int set = 0; set < source->label_sets; set++)
        for (int first = 0; ok && first < height; first += rows)
            ok = cs_source_read(
                source, step, self->classes,
                &(cs_request){first, CS_MIN(rows, height - first), .labels = labels, .label_set = set},
                error);
    free(fields);
    free(labels);
    return ok;
}

// A rank names only its first few such files, since they tend to be all alike.
static void note_unread(checker *self, const char *path, const char *variables) {
    if (++self->partly_read > LINES_A_FILE)
        return;
    cs_progress_clear(&self->progress);
    printf("%s: not read, for further axes, another grid or the limit of %d channels: %s\n", path,
           CS_MAX_CHANNELS, variables);
}

// With those of --channels that it has, as other files may have the rest.
static cs_source *open_with_channels(const checker *self, const char *path, cs_error *error) {
    const cs_reading *reading = &self->selection.reading;
    cs_source *probe = cs_source_open(path, &self->channels, reading, CS_PROBE, error);
    cs_channels held = {0};
    for (int k = 0; probe && k < probe->channel_count; k++)
        if (!probe->channels[k].absent)
            memcpy(held.names[held.count++], self->channels.names[k], CS_CHANNEL_NAME_SIZE);
    cs_source *source = probe ? cs_source_open(path, &held, reading, CS_PLAIN, error) : NULL;
    cs_source_close(probe);
    return source;
}

static cs_source *open_file(checker *self, const char *path, bool speaks, cs_error *error) {
    const cs_reading *reading = &self->selection.reading;
    if (self->channels.count)
        return open_with_channels(self, path, error);
    cs_source *first_look = cs_source_open(path, NULL, reading, CS_OFFER, error), *source = NULL;
    if (first_look && first_look->offered->count == 0 && first_look->label_sets == 0)
        cs_error_set(error, CS_EXIT_FAILED,
                     "%s: none of its variables (%s) can be read as a field; see why with --channels", path,
                     first_look->inventory);
    else if (first_look)
        source = cs_source_open(path, first_look->offered, reading, CS_PLAIN, error);
    if (source && speaks && first_look->not_offered[0])
        note_unread(self, path, first_look->not_offered);
    cs_source_close(first_look);
    return source;
}

// A merged file may hold several labellings of one time.
static void check_order_of_times(checker *self, const cs_source *source) {
    const cs_time *times = source->times;
    if (source->stored_channels || !times[0].calendar)
        return;
    const int direction = cs_time_compare(times[source->steps - 1], times[0]) < 0 ? -1 : 1;
    for (int step = 1; step < source->steps; step++) {
        char before[CS_TIME_TEXT], now[CS_TIME_TEXT];
        if (direction * cs_time_compare(times[step], times[step - 1]) <= 0)
            report(self, "%s[%d]: its time, %s, is out of order after %s", source->store.path, step,
                   cs_time_text(times[step], now), cs_time_text(times[step - 1], before));
    }
}

// `part` of `parts` ranks that share this file. Neighbours stay on one rank, as they may share chunks.
static void check_steps(checker *self, int64_t file, const cs_source *source, int64_t part, int64_t parts) {
    const int steps = source->steps;
    cs_moments totals[CS_MAX_CHANNELS] = {0};
    for (int step = (int)(steps * part / parts); step < steps * (part + 1) / parts; step++) {
        cs_error failure;
        bool chosen = true;
        // What never changes belongs to all dates.
        if (source->times[step].calendar &&
            !cs_dates_hold(&self->dates, source->times[step], &chosen, &failure)) {
            report(self, "%s: %s", source->store.path, failure.message);
            break;
        }
        if (!chosen)
            continue;
        self->samples++;
        char *sample = cs_source_sample_path(source, step);
        if (!check_step(self, source, step, sample, totals, &failure))
            report(self, steps > 1 ? "%s (step %d)" : "%s", failure.message, step);
        cs_progress_update(&self->progress, file * 1000 + (int64_t)step * 1000 / steps, NULL);
        free(sample);
    }
    cs_portraits_add_values(self->portraits, file, source, totals);
}

static void check_file(checker *self, int64_t file, int part, int parts) {
    char *path = cs_path_join(self->listing.folder, self->listing.names[file]);
    cs_error failure;
    cs_source *source = open_file(self, path, part == 0, &failure);
    self->problems_in_file = 0;
    // Whether such a file is a stray one shows when the channels are joined.
    if (source && !source->channel_count && !source->label_sets) {
        cs_source_close(source);
        free(path);
        return;
    }
    if (part == 0 && source) {
        cs_portraits_add_header(self->portraits, file, source);
        check_order_of_times(self, source);
    } else if (part == 0) {
        report(self, "%s", failure.message);
    }
    if (source) {
        cs_source_borrow_cache(source, self->chunks);
        check_steps(self, file, source, part, parts);
    }
    if (self->problems_in_file > LINES_A_FILE)
        printf("%s: and %lld more problems\n", path, (long long)(self->problems_in_file - LINES_A_FILE));
    cs_source_close(source);
    free(path);
}

static void report_odd_files(checker *self) {
    for (int64_t file = 0; file < self->listing.count; file++) {
        char *path = cs_path_join(self->listing.folder, self->listing.names[file]);
        char *lines = cs_portraits_oddities(self->portraits, file);
        self->problems_in_file = 0;
        for (const char *line = lines; *line; line = strchr(line, '\n') + 1)
            report(self, "%s: %.*s", path, (int)strcspn(line, "\n"), line);
        free(lines);
        free(path);
    }
}

static void check_all(checker *self) {
    const cs_world *world = self->world;
    int64_t count = self->listing.count;
    self->portraits = cs_portraits_create(&self->listing, self->selection.recursive);
    self->chunks = cs_chunk_cache_create(cs_chunk_cache_share(world->node_size));
    self->progress = cs_progress_start(world->rank == 0, "checking", 0, count * 1000);
    // With fewer files than ranks, several ranks share each file's steps.
    for (int64_t file = world->rank % count; file < count; file += world->size)
        check_file(self, file, (int)(world->rank / count),
                   file < world->size ? (int)CS_CEIL_DIV(world->size - file, count) : 1);
    cs_portraits_share(self->portraits, world);
    cs_progress_clear(&self->progress);
    if (world->rank == 0)
        report_odd_files(self);
    cs_allreduce(&self->samples, 1, MPI_INT64_T, MPI_SUM, world->comm);
    cs_allreduce(&self->problems, 1, MPI_INT64_T, MPI_SUM, world->comm);
    cs_allreduce(&self->masked, 1, MPI_INT64_T, MPI_SUM, world->comm);
    cs_allreduce(&self->partly_read, 1, MPI_INT64_T, MPI_SUM, world->comm);
    cs_chunk_cache_destroy(self->chunks);
    cs_portraits_destroy(self->portraits);
}

// What is derived has not been read yet.
static void check_derived(checker *self, cs_dataset *dataset) {
    for (int64_t sample = dataset->rank; sample < dataset->count; sample += dataset->ranks) {
        cs_normalization range = cs_normalization_empty(dataset->channels.count);
        cs_error failure;
        if (!cs_dataset_widen_range(dataset, sample, &range, &failure))
            report(self, "%s", failure.message);
    }
}

// Whether the files make samples of --channels.
static void check_join(checker *self) {
    cs_error failure;
    cs_dataset *dataset = cs_dataset_open(
        &self->selection, &(cs_dataset_options){&self->channels, .classes = self->classes, .stats_path = ""},
        self->world, &failure);
    self->problems_in_file = 0;
    if (!dataset && self->world->rank == 0)
        report(self, "%s", failure.message);
    if (dataset && dataset->joined->recipe.derives)
        check_derived(self, dataset);
    cs_allreduce(&self->problems, 1, MPI_INT64_T, MPI_SUM, self->world->comm);
    cs_dataset_close(dataset);
}

static bool run(void *parsed, const cs_job *job, cs_error *error) {
    const settings *options = parsed;
    const cs_world *world = job->world;
    checker self = {world, options->classes,
                    cs_selection_of(&options->archive, &options->datadir, &options->channels),
                    .dates.selection = &self.selection};
    bool ok =
        cs_channels_from_option(&options->channels, &self.channels, error) &&
        cs_check_labels_option(options->archive.labels, error) &&
        cs_world_agree(world,
                       world->rank > 0 || cs_list_samples(&self.selection, NULL, false, &self.listing, error),
                       error);
    if (ok) {
        cs_listing_broadcast(&self.listing, world->comm);
        check_all(&self);
        if (self.channels.count && self.problems == 0)
            check_join(&self);
        if (world->rank == 0 && self.masked)
            printf("Fields that are missing below the ground, or over land or sea, as is usual: %lld\n",
                   (long long)self.masked);
        if (world->rank == 0 && self.partly_read)
            printf("Files with variables that were not read: %lld\n", (long long)self.partly_read);
        if (world->rank == 0 && self.problems == 0)
            printf("Checked %lld samples in %lld files: no problems\n", (long long)self.samples,
                   (long long)self.listing.count);
        ok = self.problems == 0 ||
             cs_fail(
                 error,
                 "%s: problems found: %lld, in %lld samples of %lld files; see the list on standard output",
                 options->datadir.count == 1 ? options->datadir.values[0] : self.listing.folder,
                 (long long)self.problems, (long long)self.samples, (long long)self.listing.count);
    }
    cs_listing_free(&self.listing);
    return ok;
}

const cs_command cs_check_command = {
    .name = "check",
    .summary = "read every sample and list what is wrong",
    .description =
        "Lists damaged files, missing values, absurd values such as an undeclared 1e36, labels outside "
        "the classes, and files whose grid, variables, times or values differ from the others'. The exit "
        "status is 1 "
        "if there are any.",
    .examples = "mpiexec -n 8 climseg-data check data",
    .groups = (const cs_option_group[]){{"Options", OPTIONS, 0},
                                        CS_ARCHIVE_GROUP(settings, archive, cs_labelled_archive_options),
                                        {0}},
    .settings_size = sizeof(settings),
    .run = run,
};
