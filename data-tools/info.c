#include "data-tools/commands.h"

#include "io/layout/source.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    const char *datadir;
    cs_text_list channels;
} settings;

static const cs_option OPTIONS[] = {
    CS_DATADIR_OPTION(settings),
    {"channels", CS_FIELD(settings, channels), .value_name = "NAME...",
     .help = "The channels whose mapping to show, as for training; by default all that the first file has."},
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

static bool print_channels(const char *path, const cs_channels *channels, cs_error *error) {
    cs_source *source = cs_source_open(path, channels, CS_PLAIN, error);
    if (!source)
        return false;
    printf("Channels:");
    for (int k = 0; k < channels->count; k++) {
        const char *units = source->channels[k].units;
        printf("%s %s%s%s%s", k ? "," : "", channels->names[k], units[0] ? " [" : "", units,
               units[0] ? "]" : "");
    }
    printf("%s\n", channels->count ? "" : " none");
    cs_print_indented(source->matches);
    cs_source_close(source);
    return true;
}

static bool describe(const cs_dataset *dataset, const cs_channels *channels, cs_error *error) {
    char *path = cs_dataset_path(dataset, 0);
    cs_source *first = cs_source_open(path, NULL, CS_OFFER, error);
    if (first) {
        printf("Files: %lld\nSamples: %lld\n", (long long)dataset->file_count, (long long)dataset->count);
        print_times(dataset);
        printf("First file: %s\nLayout: %s\n", path, first->layout);
        print_grid(dataset, &first->grid);
        print_labels(dataset, first);
        printf("Variables: %s\n", first->inventory);
    }
    bool ok = first && print_channels(path, channels->count ? channels : first->offered, error);
    cs_source_close(first);
    free(path);
    return ok;
}

static bool run(void *parsed, const cs_job *job, cs_error *error) {
    const settings *options = parsed;
    cs_channels channels;
    if (!cs_channels_from_option(&options->channels, &channels, error))
        return false;
    cs_dataset *dataset = cs_dataset_open(options->datadir, &(cs_dataset_options){0}, job->world, error);
    bool ok = dataset && (job->world->rank > 0 || describe(dataset, &channels, error));
    cs_dataset_close(dataset);
    return ok;
}

const cs_command cs_info_command = {
    .name = "info",
    .summary = "show the layout, grid, times and variables, and how channels would be found",
    .description = "Reads only the files' headers. The grid, the variables and the channels are those of the "
                   "first file.",
    .examples = "climseg-data info era5\nclimseg-data info era5/levels.nc --channels U850 v@850",
    .groups = (const cs_option_group[]){{"Options", OPTIONS, 0}, {0}},
    .settings_size = sizeof(settings),
    .run = run,
};
