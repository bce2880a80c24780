#include "data-tools/commands.h"

#include "core/base/memory.h"
#include "core/base/numeric.h"
#include "core/base/progress.h"
#include "core/net/network.h"
#include "data-tools/moments.h"
#include "io/field/vocabulary.h"
#include "io/file/files.h"
#include "io/sample/listing.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

enum { LINES_A_FILE = 20, BAND_VALUES = 16 << 20 };

typedef struct {
    const char *datadir;
    cs_text_list channels;
    int classes;
} settings;

static const cs_option OPTIONS[] = {CS_DATADIR_OPTION(settings),
                                    {"channels", CS_FIELD(settings, channels), .value_name = "NAME...",
                                     .help = "The channels to check; by default all that each file has."},
                                    {"classes", CS_FIELD(settings, classes), .fallback = "3",
                                     CS_RANGE(2, CS_MAX_CLASSES),
                                     .help = "Labels run from 0 to one below this."},
                                    {0}};

// Well beyond any weather on Earth.
static const struct {
    const char *units;
    double least, most;
} PLAUSIBLE[] = {{"kg/m2", -5, 250}, {"m/s", -250, 250},  {"kg/kg", -0.01, 0.1},  {"Pa", 20000, 120000},
                 {"K", 100, 400},    {"m", -2000, 90000}, {"kg/m/s", -9000, 9000}};
static const double ABSURD = 1e15;

// What all files of a folder should share. Of int64_t alone, so that MPI can carry them.
enum { SIZE, VARIABLES, LABELLED, TRAITS };
typedef int64_t traits[TRAITS]; // zeros for a file that could not be opened

typedef struct {
    const cs_world *world;
    int classes;
    cs_channels channels;
    cs_listing listing;
    traits *files;
    cs_chunk_cache *chunks;
    cs_progress progress;
    int64_t samples, problems, problems_in_file;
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

static void judge_channel(checker *self, const char *sample, const cs_source_channel *channel,
                          const cs_moments *seen, int64_t pixels) {
    double least = -ABSURD, most = ABSURD;
    for (int i = 0; i < CS_COUNT(PLAUSIBLE); i++) {
        if (strcmp(channel->units, PLAUSIBLE[i].units) == 0 &&
            strcmp(channel->units, cs_units_of(channel->name)) == 0) {
            least = PLAUSIBLE[i].least;
            most = PLAUSIBLE[i].most;
        }
    }
    if (seen->count < (double)pixels)
        report(self, "%s: %s has %.0f missing values of %lld", sample, channel->name,
               (double)pixels - seen->count, (long long)pixels);
    if (seen->count > 0 && (seen->min < least || seen->max > most))
        report(self, "%s: %s has the absurd value %g; declare it as _FillValue, or correct the units", sample,
               channel->name, seen->max > most ? seen->max : seen->min);
}

static bool check_step(checker *self, const cs_source *source, int step, const char *sample,
                       cs_error *error) {
    int height = source->grid.height, width = source->grid.width, channels = source->channel_count;
    int rows = CS_MAX(1, CS_MIN(height, BAND_VALUES / (CS_MAX(channels, 1) * width)));
    float *fields = cs_resize(NULL, (size_t)rows * width * channels + 1, sizeof *fields);
    uint8_t *labels = cs_alloc((size_t)rows, (size_t)width);
    cs_moments seen[CS_MAX_CHANNELS] = {0};
    bool ok = true;
    for (int first = 0; ok && first < height; first += rows) {
        cs_request request = {first, CS_MIN(rows, height - first), .fields = fields};
        int64_t pixels = (int64_t)request.rows * width;
        ok = cs_source_read(source, step, self->classes, &request, error);
        for (int k = 0; ok && k < channels; k++) {
            cs_moments band = cs_moments_of(fields + k * pixels, pixels);
            cs_moments_merge(&seen[k], &band);
        }
    }
    for (int k = 0; ok && k < channels; k++)
        judge_channel(self, sample, &source->channels[k], &seen[k], (int64_t)height * width);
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

static cs_source *open_file(const checker *self, const char *path, cs_error *error) {
    if (self->channels.count)
        return cs_source_open(path, &self->channels, CS_PLAIN, error);
    cs_source *first_look = cs_source_open(path, NULL, CS_OFFER, error);
    cs_source *source = first_look ? cs_source_open(path, first_look->offered, CS_PLAIN, error) : NULL;
    cs_source_close(first_look);
    return source;
}

static void note_traits(const cs_source *source, traits file) {
    file[SIZE] = (int64_t)source->grid.height << 32 | source->grid.width;
    file[LABELLED] = 1 + (source->label_sets > 0);
    file[VARIABLES] = 1;
    for (int k = 0; k < source->channel_count; k++) {
        uint32_t hash = 0;
        for (const char *letter = source->channels[k].name; *letter; letter++)
            hash = hash * 131 + (unsigned char)*letter;
        file[VARIABLES] += hash;
    }
}

// `part` of `parts` ranks that share this file's steps.
static void check_file(checker *self, int64_t file, int part, int parts) {
    char *path = cs_path_join(self->listing.folder, self->listing.names[file]);
    cs_error failure;
    cs_source *source = open_file(self, path, &failure);
    self->problems_in_file = 0;
    if (part == 0 && source)
        note_traits(source, self->files[file]);
    else if (part == 0)
        report(self, "%s", failure.message);
    if (source)
        cs_source_borrow_cache(source, self->chunks);
    // Neighbours stay on one rank, as they may share chunks.
    const int64_t steps = source ? source->steps : 0;
    for (int step = (int)(steps * part / parts); step < steps * (part + 1) / parts; step++, self->samples++) {
        char *sample = source->steps > 1 ? cs_format("%s[%d]", path, step) : cs_copy_text(path);
        if (!check_step(self, source, step, sample, &failure))
            report(self, source->steps > 1 ? "%s (step %d)" : "%s", failure.message, step);
        cs_progress_update(&self->progress, file * 1000 + (int64_t)step * 1000 / source->steps, NULL);
        free(sample);
    }
    if (self->problems_in_file > LINES_A_FILE)
        printf("%s: and %lld more problems\n", path, (long long)(self->problems_in_file - LINES_A_FILE));
    cs_source_close(source);
    free(path);
}

// The value of more than half of the files, if there is one; else that of some file.
static int64_t usual(const checker *self, int trait) {
    int64_t value = 0, lead = 0;
    for (int64_t file = self->listing.count - 1; file >= 0; file--) {
        int64_t own = self->files[file][trait];
        if (own && lead == 0)
            value = own;
        lead += !own ? 0 : own == value ? 1 : -1;
    }
    return value;
}

static void report_odd_files(checker *self) {
    traits common = {usual(self, SIZE), usual(self, VARIABLES), usual(self, LABELLED)};
    for (int64_t file = 0; file < self->listing.count; file++) {
        const int64_t *own = self->files[file];
        char *path = cs_path_join(self->listing.folder, self->listing.names[file]);
        self->problems_in_file = 0;
        if (own[SIZE] && own[SIZE] != common[SIZE])
            report(self, "%s: its grid is %d x %d, but that of other files is %d x %d", path,
                   (int)(own[SIZE] >> 32), (int)own[SIZE], (int)(common[SIZE] >> 32), (int)common[SIZE]);
        if (own[SIZE] && own[VARIABLES] != common[VARIABLES])
            report(self, "%s: its variables are not those of other files; see climseg-data info", path);
        if (own[SIZE] && own[LABELLED] != common[LABELLED])
            report(self, "%s: it has %slabels, unlike other files", path, own[LABELLED] == 1 ? "no " : "");
        free(path);
    }
}

static void check_all(checker *self) {
    const cs_world *world = self->world;
    int64_t count = self->listing.count;
    self->files = cs_alloc((size_t)count, sizeof *self->files);
    self->chunks = cs_chunk_cache_create(cs_chunk_cache_share(world->node_size));
    self->progress = cs_progress_start(world->rank == 0, "checking", 0, count * 1000);
    // With fewer files than ranks, several ranks share each file's steps.
    for (int64_t file = world->rank % count; file < count; file += world->size)
        check_file(self, file, (int)(world->rank / count),
                   file < world->size ? (int)CS_CEIL_DIV(world->size - file, count) : 1);
    cs_allreduce(self->files, (size_t)count * TRAITS, MPI_INT64_T, MPI_SUM, world->comm);
    cs_progress_clear(&self->progress);
    if (world->rank == 0)
        report_odd_files(self);
    cs_allreduce(&self->samples, 1, MPI_INT64_T, MPI_SUM, world->comm);
    cs_allreduce(&self->problems, 1, MPI_INT64_T, MPI_SUM, world->comm);
    cs_chunk_cache_destroy(self->chunks);
    free(self->files);
}

static bool run(void *parsed, const cs_job *job, cs_error *error) {
    const settings *options = parsed;
    const cs_world *world = job->world;
    checker self = {.world = world, .classes = options->classes};
    bool ok = cs_channels_from_option(&options->channels, &self.channels, error) &&
              cs_world_agree(world,
                             world->rank > 0 ||
                                 cs_list_samples(options->datadir, NULL, false, &self.listing, error),
                             error);
    if (ok) {
        cs_listing_broadcast(&self.listing, world->comm);
        check_all(&self);
        if (world->rank == 0 && self.problems == 0)
            printf("Checked %lld samples in %lld files: no problems\n", (long long)self.samples,
                   (long long)self.listing.count);
        ok = self.problems == 0 ||
             cs_fail(
                 error,
                 "%s: problems found: %lld, in %lld samples of %lld files; see the list on standard output",
                 options->datadir, (long long)self.problems, (long long)self.samples,
                 (long long)self.listing.count);
    }
    cs_listing_free(&self.listing);
    return ok;
}

const cs_command cs_check_command = {
    .name = "check",
    .summary = "read every sample and list what is wrong",
    .description =
        "Lists damaged files, missing values, absurd values such as an undeclared 1e36, labels outside "
        "the classes, and files whose grid or variables differ from the others'. The exit status is 1 "
        "if there are any.",
    .examples = "mpiexec -n 8 climseg-data check data",
    .groups = (const cs_option_group[]){{"Options", OPTIONS, 0}, {0}},
    .settings_size = sizeof(settings),
    .run = run,
};
