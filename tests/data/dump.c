// Reads a dataset through the prefetcher, as the programs do, and leaves what each rank got in
// OUTPUT.RANK.json and OUTPUT.RANK.bin (each sample's floats, then its labels) for tests/data/reading.py.
#include "core/base/memory.h"
#include "io/output/text.h"
#include "io/sample/prefetch.h"
#include "io/sample/survey.h"
#include "src/options/data_options.h"
#include "src/options/program.h"

#include <stdlib.h>

typedef struct {
    const char *output, *stats;
    cs_text_list datadir, channels;
    cs_archive_settings archive;
    cs_int_list band;
    int label_id, threads, passes, max_files, chunk_cache, stride;
    bool labels, normalize, running, cache, local, skip, count;
    cs_split_mode mode;
    cs_set set;
    cs_missing_rule missing;
} settings;

#define OPTION(name, field)                                                                                  \
    { name, CS_FIELD(settings, field), .help = "" }
static const cs_option OPTIONS[] = {
    {"datadir", CS_FIELD(settings, datadir), .value_name = "DIR...", .help = ""},
    OPTION("label-variable", archive.labels),
    OPTION("output", output),
    OPTION("stats", stats),
    OPTION("channels", channels),
    OPTION("band", band),
    OPTION("label-id", label_id),
    OPTION("threads", threads),
    OPTION("passes", passes),
    OPTION("max-files", max_files),
    OPTION("chunk-cache", chunk_cache),
    OPTION("stride", stride),
    OPTION("labels", labels),
    OPTION("normalize", normalize),
    OPTION("running", running),
    OPTION("cache", cache),
    OPTION("local", local),
    OPTION("skip", skip),
    OPTION("count", count),
    {"mode", CS_FIELD(settings, mode), .choices = cs_split_mode_names, .help = ""},
    {"missing", CS_FIELD(settings, missing), .choices = cs_missing_rule_names, .fallback = "min", .help = ""},
    {"set", CS_FIELD(settings, set), .choices = cs_set_names, .help = ""},
    {0}};

static void print_numbers(FILE *out, const char *key, const double *values, int count) {
    fprintf(out, "\"%s\": [", key);
    for (int i = 0; i < count; i++)
        fprintf(out, "%s%.17g", i ? ", " : "", values[i]);
    fprintf(out, "], ");
}

static void print_item(FILE *json, FILE *bytes, const cs_dataset *dataset, const cs_item *item) {
    char *name = cs_dataset_sample_name(dataset, item->sample), time[CS_TIME_TEXT];
    size_t pixels = (size_t)item->rows * item->width;
    fprintf(json, "{\"name\": ");
    cs_write_json_text(json, name);
    fprintf(json, ", \"time\": \"%s\", \"rows\": %d, \"width\": %d, \"bytes\": %lld}, ",
            cs_time_text(dataset->samples[item->sample].time, time), item->rows, item->width,
            (long long)item->bytes);
    if (item->fields)
        fwrite(item->fields, sizeof(float), pixels * dataset->channels.count, bytes);
    if (item->labels)
        fwrite(item->labels, 1, pixels, bytes);
    free(name);
}

static bool print_samples(const settings *options, cs_dataset *dataset, const cs_prefetch_list *list,
                          FILE *json, FILE *bytes, cs_error *error) {
    cs_prefetch_settings reading = {.threads = options->threads,
                                    .first_row = options->band.values[0],
                                    .rows = options->band.values[1],
                                    .labels = options->labels,
                                    .cache = options->cache};
    cs_prefetcher *prefetcher = cs_prefetcher_create(dataset, &reading, error);
    bool ok = prefetcher != NULL;
    fprintf(json, "\"samples\": [");
    for (int pass = 0; ok && (pass == 0 || pass < options->passes); pass++) {
        cs_prefetcher_start(prefetcher, list);
        for (cs_item *item; ok && (item = cs_prefetcher_next(prefetcher));
             cs_prefetcher_release(prefetcher, 0)) {
            if (item->ok)
                print_item(json, bytes, dataset, item);
            else
                *error = item->error;
            ok = item->ok;
        }
    }
    fprintf(json, "null]}\n");
    cs_prefetcher_destroy(prefetcher);
    return ok;
}

static bool print_dataset(const settings *options, cs_dataset *dataset, FILE *json, FILE *bytes,
                          cs_error *error) {
    cs_subset subset = cs_dataset_subset(dataset, options->mode, options->set);
    cs_normalization range = cs_normalization_empty(dataset->channels.count);
    char origin[CS_ORIGIN_SIZE];
    int64_t pixels[CS_MAX_CLASSES] = {0};
    bool ok = (!options->normalize || cs_survey_normalization(dataset, &subset, &range, origin, error)) &&
              (!options->count || cs_survey_labels(dataset, &subset, pixels, error));
    fprintf(json, "{\"channels\": %d, \"wraps\": %d, \"matches\": ", dataset->channels.count,
            dataset->grid.wraps);
    cs_write_json_text(json, dataset->matches);
    fprintf(json, ", ");
    print_numbers(json, "lat", dataset->grid.lat, dataset->grid.height);
    print_numbers(json, "lon", dataset->grid.lon, dataset->grid.width);
    print_numbers(json, "pixels", (double[]){(double)pixels[0], (double)pixels[1], (double)pixels[2]}, 3);
    // With a stride, the samples of a whole dataset come far out of order.
    for (int64_t i = 0; options->stride && i < subset.count; i++)
        subset.samples[i] = i * options->stride % subset.count;
    cs_prefetch_list list = {subset.samples, subset.count,
                             options->normalize || options->running ? &range : NULL,
                             .running = options->running};
    ok = cs_world_agree(dataset->world, ok && print_samples(options, dataset, &list, json, bytes, error),
                        error);
    cs_dataset_report_missing(dataset);
    free(subset.samples);
    return ok;
}

static FILE *create(const char *prefix, int rank, const char *extension) {
    char *path = cs_format("%s.%d.%s", prefix, rank, extension);
    FILE *file = fopen(path, "w");
    free(path);
    if (!file)
        abort();
    return file;
}

static bool run(void *parsed, const cs_job *job, cs_error *error) {
    const settings *options = parsed;
    cs_channels channels = {0};
    for (int i = 0; i < options->channels.count; i++)
        if (!cs_channels_add(&channels, options->channels.values[i], error))
            return false;
    cs_dataset_options opening = {.channels = &channels,
                                  .need_labels = options->labels,
                                  .label_id = options->label_id,
                                  .local = options->local,
                                  .missing = options->missing,
                                  .skip_bad_files = options->skip,
                                  .max_files = options->max_files,
                                  .chunk_cache_bytes = (size_t)options->chunk_cache,
                                  .stats_path = options->stats};
    const cs_selection selection = cs_selection_of(&options->archive, &options->datadir, &options->channels);
    cs_dataset *dataset = cs_dataset_open(&selection, &opening, job->world, error);
    if (!dataset)
        return false;
    FILE *json = create(options->output, job->world->rank, "json"),
         *bytes = create(options->output, job->world->rank, "bin");
    bool ok = print_dataset(options, dataset, json, bytes, error);
    fclose(json);
    fclose(bytes);
    cs_dataset_close(dataset);
    return ok;
}

int main(int argc, char **argv) {
    const cs_command program = {
        .name = "dump",
        .summary = "",
        .description = "",
        .groups = (const cs_option_group[]){{"Options", OPTIONS, 0},
                                            CS_ARCHIVE_GROUP(settings, archive, CS_ARCHIVE_OPTIONS),
                                            {0}},
        .settings_size = sizeof(settings),
        .run = run};
    return cs_main(&program, argc, argv);
}
