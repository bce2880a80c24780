#include "src/events/events.h"
#include "src/options/program.h"

#include <math.h>

static const cs_option file_options[] = {
    {"datadir", CS_FIELD(cs_events_settings, datadir), .value_name = "DIR...", .required = true,
     .help = "Folders and files of masks or labelled samples."},
    {"label-id", CS_FIELD(cs_events_settings, label_id), .fallback = "0", CS_RANGE(0, CS_MAX_LABEL_SETS - 1),
     .help = "Which of a file's sets of labels."},
    {"output", CS_FIELD(cs_events_settings, output), .value_name = "DIR", .required = true,
     .help = "Where the tables, climatology.nc, event_ids.nc and index.html go."},
    {"compare", CS_FIELD(cs_events_settings, compare), .value_name = "DIR",
     .help = "The output of another run. Adds comparison.csv, and maps of this run minus that one."},
    {"id-mask", CS_FIELD(cs_events_settings, id_mask), .fallback = "yes",
     .help = "Write event_ids.nc, which has each pixel's event."},
    {"overwrite", CS_FIELD(cs_events_settings, overwrite),
     .help = "Replace files in --output that this program did not write."},
    {"coastlines", CS_FIELD(cs_events_settings, coastlines), .value_name = "FILE",
     .help = "A shapefile for the maps and for landfall, or none. Without it, Natural Earth's is used if it "
             "is installed."},
    {0},
};

static const cs_option tracking_options[] = {
    {"min-area", CS_FIELD(cs_events_settings, min_areas_km2), .value_name = "KM2...", .fallback = "2e5",
     CS_RANGE(0, INFINITY),
     .help =
         "Drop smaller patches before linking. Give one area, or one for each class after the background."},
    {"min-duration", CS_FIELD(cs_events_settings, min_duration), .unit = CS_UNIT_SECONDS, .fallback = "12h",
     CS_RANGE(0, INFINITY),
     .help =
         "Drop events with less time from their first step to their last, if the series could show more."},
    {"min-pixels", CS_FIELD(cs_events_settings, min_pixels), CS_RANGE(0, CS_MAX_GRID_POINTS),
     .help = "Drop patches of fewer pixels, in place of the default --min-area."},
    {"min-steps", CS_FIELD(cs_events_settings, min_steps), CS_RANGE(0, CS_MAX_SAMPLES),
     .help = "Drop events of fewer steps, in place of the default --min-duration."},
    {"max-gap", CS_FIELD(cs_events_settings, max_gap), .unit = CS_UNIT_SECONDS, CS_RANGE(1, INFINITY),
     .help = "A longer time between two steps ends all events. Without it, 1.5 times the median step."},
    {0},
};

static const char *const LINKINGS[] = {"distance", "overlap", NULL};

static const cs_option cyclone_options[] = {
    {"linking", CS_FIELD(cs_events_settings, linking), .choices = LINKINGS, .fallback = "distance",
     .help = "Follow each cyclone's centre, or link its patches by overlap like a river's."},
    {"max-speed", CS_FIELD(cs_events_settings, max_speed), .value_name = "M/S", .fallback = "30",
     CS_RANGE(0, 1000), .help = "How fast a centre may move."},
    {"min-wind", CS_FIELD(cs_events_settings, min_wind), .value_name = "M/S", CS_RANGE(0, 1000),
     .help = "Drop cyclones whose wind never reaches this. A tropical storm has 17.5 at 10 m."},
    {"max-genesis-latitude", CS_FIELD(cs_events_settings, max_genesis_latitude), .value_name = "DEGREES",
     .fallback = "90", CS_RANGE(0, 90), .help = "Drop cyclones that begin further from the equator."},
    {0},
};

static const cs_option field_options[] = {
    {"fields", CS_FIELD(cs_events_settings, fields), .value_name = "DIR...",
     .help =
         "The data behind the masks, matched by name or else by time. Its pressure, wind, IVT, rain and land "
         "mask are used where it has them. If another option needs fields, the default is --datadir."},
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
    {"Cyclones", cyclone_options, 0},
    {"Fields", field_options, 0},
    {0},
};

static bool run(void *parsed, const cs_job *job, cs_error *error) {
    cs_events_settings *settings = parsed;
    if (cs_options_given(job->options, &settings->min_pixels) &&
        !cs_options_given(job->options, &settings->min_areas_km2))
        settings->min_areas_km2.values[0] = 0;
    if (cs_options_given(job->options, &settings->min_steps) &&
        !cs_options_given(job->options, &settings->min_duration))
        settings->min_duration = 0;
    return cs_track_events(settings, job, error);
}

static const cs_command program = {
    .name = "climseg-events",
    .summary = "turn masks into tracked storms and their statistics",
    .description = "Reads LABELS in time order. A cyclone is a moving centre. A river is 8-connected pixels, "
                   "linked from step to step by overlap. A global grid wraps in longitude.\n\n"
                   "The series may be larger than memory, and any number of ranks share its steps.",
    .examples = "climseg-events --datadir masks --output storms\n"
                "climseg-events --datadir masks --fields era5 --min-wind 17.5 --output storms\n"
                "climseg-events --datadir future-masks --output future --compare storms",
    .groups = groups,
    .settings_size = sizeof(cs_events_settings),
    .run = run,
};

int main(int argc, char **argv) {
    return cs_main(&program, argc, argv);
}
