#include "data-tools/commands.h"

#include "io/layout/source.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    cs_text_list datadir, channels;
    cs_archive_settings archive;
} settings;

static const cs_option OPTIONS[] = {
    CS_DATADIR_OPTION(settings),
    {"channels", CS_FIELD(settings, channels), .value_name = "NAME...",
     .help = "The channels whose mapping to show, as for training; by default all that the first file has, "
             "and those that are joined with it."},
    {0}};

static void print_grid(const cs_dataset *dataset, const cs_grid *grid) {
    printf("Grid: %d x %d, %s, spacing %.4g x %.4g degrees\n", grid->height, grid->width,
           grid->wraps ? "global in longitude" : "regional", cs_grid_lat_spacing(grid),
           cs_grid_lon_spacing(grid));
    printf("Latitude: %g to %g\n", grid->file_lat[0], grid->file_lat[grid->height - 1]);
    printf("Longitude: %g to %g%s\n", grid->file_lon[0], grid->file_lon[grid->file_width - 1],
           grid->file_width > grid->width ? ", the last repeating the first" : "");
    int64_t others = 0;
    for (int64_t file = 0; file < dataset->file_count; file++)
        others += dataset->files[file].height != grid->height || dataset->files[file].width != grid->width;
    if (others)
        printf("Files on other grids: %lld\n", (long long)others);
}

static void print_times(const cs_dataset *dataset) {
    cs_time first = {0}, last = {0};
    int64_t unknown = 0;
    for (const cs_sample *sample = dataset->samples; sample < dataset->samples + dataset->count; sample++) {
        if (sample->time.calendar == CS_NO_TIME) {
            unknown++;
            continue;
        }
        if (first.calendar == CS_NO_TIME || cs_time_compare(sample->time, first) < 0)
            first = sample->time;
        if (cs_time_compare(sample->time, last) > 0)
            last = sample->time;
    }
    char from[CS_TIME_TEXT], to[CS_TIME_TEXT];
    if (unknown < dataset->count)
        printf("Times: %s to %s, %s calendar\n", cs_time_text(first, from), cs_time_text(last, to),
               cs_calendar_name(first.calendar));
    if (unknown)
        printf("Samples without a time: %lld\n", (long long)unknown);
}

static void print_labels(const cs_dataset *dataset, const cs_source *first) {
    int64_t labelled = 0;
    for (int64_t file = 0; file < dataset->file_count; file++)
        labelled += dataset->files[file].label_sets > 0;
    if (labelled == 0)
        printf("Labels: none\n");
    else
        printf("Labels: in %lld of %lld files; sets in the first: %d\n", (long long)labelled,
               (long long)dataset->file_count, first->label_sets);
    if (first->label_origin)
        printf("Labels made by: %s\n", first->label_origin);
}

static void print_channels(const cs_dataset *dataset) {
    printf("Channels:");
    for (int k = 0; k < dataset->channels.count; k++) {
        const char *units = dataset->units[k];
        printf("%s %s%s%s%s", k ? "," : "", dataset->channels.names[k], units[0] ? " [" : "", units,
               units[0] ? "]" : "");
    }
    printf("%s\n", dataset->channels.count ? "" : " none");
    cs_print_indented(dataset->matches);
}

// All the files with the same variables, whether or not their steps are in samples.
static void print_kind(const cs_joined_data *data, int kind, const char *variables) {
    const cs_index *index = &data->archive.index;
    int64_t files = 0, steps = 0;
    cs_time first = {0}, last = {0};
    for (int64_t file = 0; file < index->file_count; file++) {
        for (int step = 0; data->archive.kind_of[file] == kind && step < index->files[file].steps;
             step++, steps++) {
            const cs_time time = cs_steps_of(index, file)[step].time;
            first = !steps || cs_time_compare(time, first) < 0 ? time : first;
            last = cs_time_compare(time, last) > 0 ? time : last;
        }
        files += data->archive.kind_of[file] == kind;
    }
    char from[CS_TIME_TEXT], to[CS_TIME_TEXT];
    printf("  %s: %lld steps in %lld files such as %s", variables, (long long)steps, (long long)files,
           index->files[data->archive.examples[kind]].name);
    if (first.calendar)
        printf(", %s to %s", cs_time_text(first, from), cs_time_text(last, to));
    printf("\n");
}

static bool print_kinds(const cs_joined_data *data, cs_error *error) {
    enum { MOST_SHOWN = 100 };
    const cs_data_archive *archive = &data->archive;
    printf("Files by their variables:\n");
    for (int kind = 0; kind < CS_MIN(archive->kind_count, MOST_SHOWN); kind++) {
        cs_source *example = cs_data_archive_source(
            archive, archive->index.files[archive->examples[kind]].name, NULL, CS_PLAIN, error);
        if (!example)
            return false;
        print_kind(data, kind, example->inventory);
        cs_source_close(example);
    }
    if (archive->kind_count > MOST_SHOWN)
        printf("  and %d more kinds\n", archive->kind_count - MOST_SHOWN);
    return true;
}

static bool describe(const cs_dataset *dataset, cs_error *error) {
    const cs_joined_data *data = dataset->joined;
    const cs_source *first = &data->description;
    printf("Files: %lld\nSamples: %lld\n", (long long)data->archive.index.file_count,
           (long long)dataset->count);
    print_times(dataset);
    printf("First file: %s\nLayout: %s\n", first->store.path, first->layout);
    print_grid(dataset, &first->grid);
    print_labels(dataset, first);
    printf("Variables: %s\n", first->inventory);
    print_channels(dataset);
    return data->archive.kind_count == 1 || print_kinds(data, error);
}

static bool run(void *parsed, const cs_job *job, cs_error *error) {
    const settings *options = parsed;
    cs_channels channels;
    if (!cs_channels_from_option(&options->channels, &channels, error))
        return false;
    const cs_selection selection = cs_selection_of(&options->archive, &options->datadir, &options->channels);
    const cs_dataset_options reading = {.channels = &channels,
                                        .all_channels = true,
                                        .optional_channels = !channels.count,
                                        .lenient = true,
                                        .want_labels = true};
    cs_dataset *dataset = cs_dataset_open(&selection, &reading, job->world, error);
    bool ok = dataset && (job->world->rank > 0 || describe(dataset, error));
    cs_dataset_close(dataset);
    return ok;
}

const cs_command cs_info_command = {
    .name = "info",
    .summary = "show the layout, grid, times and variables, and how channels would be found",
    .description =
        "Reads only the files' headers. The grid, the variables and the channels are those of the first "
        "sample. Where the files differ in their variables, it shows the times of each kind.",
    .examples = "climseg-data info era5\nclimseg-data info era5/levels.nc --channels U850 v@850",
    .groups = (const cs_option_group[]){{"Options", OPTIONS, 0},
                                        CS_ARCHIVE_GROUP(settings, archive, cs_labelled_archive_options),
                                        {0}},
    .settings_size = sizeof(settings),
    .run = run,
};
