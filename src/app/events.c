#include "src/events/events.h"
#include "src/options/program.h"

#include <math.h>

static const cs_option file_options[] = {
    {"datadir", CS_FIELD(cs_events_settings, datadir), .value_name = "DIR...", .required = true,
     .help = "Folders and files of masks or labelled samples."},
    {"label-id", CS_FIELD(cs_events_settings, label_id), .fallback = "0", CS_RANGE(0, CS_MAX_LABEL_SETS - 1),
     .help = "Which of a file's sets of labels."},
    {"output", CS_FIELD(cs_events_settings, output), .value_name = "DIR", .required = true,
     .help = "Where events.csv, tracks.csv, tracks.geojson, event_ids.nc and index.html go."},
    {"id-mask", CS_FIELD(cs_events_settings, id_mask), .fallback = "yes",
     .help = "Write event_ids.nc, which has each pixel's event."},
    {"overwrite", CS_FIELD(cs_events_settings, overwrite),
     .help = "Replace files in --output that this program did not write."},
    {"coastlines", CS_FIELD(cs_events_settings, coastlines), .value_name = "FILE",
     .help = "A shapefile for the maps, or none. Without it, Natural Earth's is used if it is installed."},
    {0},
};

static const cs_option tracking_options[] = {
    {"min-pixels", CS_FIELD(cs_events_settings, min_pixels), .fallback = "250",
     CS_RANGE(0, CS_MAX_GRID_POINTS),
     .help = "Drop smaller patches before linking. The default suits a grid of 768 x 1152."},
    {"min-steps", CS_FIELD(cs_events_settings, min_steps), .fallback = "5", CS_RANGE(0, CS_MAX_SAMPLES),
     .help = "Drop shorter events."},
    {"max-gap", CS_FIELD(cs_events_settings, max_gap), .unit = CS_UNIT_SECONDS, CS_RANGE(1, INFINITY),
     .help = "A longer time between two steps ends all events. Without it, 1.5 times the median step."},
    {0},
};

static const cs_option field_options[] = {
    {"fields", CS_FIELD(cs_events_settings, fields), .value_name = "DIR...",
     .help = "The data behind the masks, matched by name or else by time. Without it, --datadir."},
    {"minimum", CS_FIELD(cs_events_settings, quantities[CS_MINIMUM]), .value_name = "NAME...",
     .help = "Fields whose lowest value in each event is wanted, such as PSL."},
    {"maximum", CS_FIELD(cs_events_settings, quantities[CS_MAXIMUM]), .value_name = "NAME...",
     .help = "Fields whose highest value is wanted. A pair such as U850:V850 stands for the wind's speed."},
    {"total", CS_FIELD(cs_events_settings, quantities[CS_TOTAL]), .value_name = "NAME...",
     .help = "Fields to sum over each event's area and lifetime, such as PRECT."},
    CS_ASSIGNMENTS_OPTION(cs_events_settings, channels),
    {0},
};

static const cs_option_group groups[] = {
    {"Files", file_options, 0},
    CS_ARCHIVE_GROUP(cs_events_settings, archive, cs_labelled_archive_options),
    {"Tracking", tracking_options, 0},
    {"Fields", field_options, 0},
    {0},
};

static bool run(void *settings, const cs_job *job, cs_error *error) {
    return cs_track_events(settings, job, error);
}

static const cs_command program = {
    .name = "climseg-events",
    .summary = "turn masks into tracked storms and their statistics",
    .description =
        "Reads LABELS in time order. An event is 8-connected pixels of one class, linked from step to "
        "step by overlap. A global grid wraps in longitude.\n\n"
        "The series may be larger than memory, and any number of ranks share its steps.",
    .examples =
        "climseg-events --datadir masks --output storms\n"
        "climseg-events --datadir masks --fields era5 --minimum PSL --maximum U850:V850 --output storms",
    .groups = groups,
    .settings_size = sizeof(cs_events_settings),
    .run = run,
};

int main(int argc, char **argv) {
    return cs_main(&program, argc, argv);
}
