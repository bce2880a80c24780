#include "src/predict/predict.h"
#include "src/options/program.h"

static const cs_option file_options[] = {
    {"datadir", CS_FIELD(cs_predict_settings, datadir), .value_name = "DIR...", .required = true,
     .help = "Folders and files of samples, whose variables are joined by time."},
    {"output", CS_FIELD(cs_predict_settings, output), .value_name = "DIR", .required = true,
     .help = "Where X.mask.nc goes for each input X, which of joined files is the first channel's."},
    {"probabilities", CS_FIELD(cs_predict_settings, probabilities),
     .help = "Add each class's probability to the mask files."},
    {"png", CS_FIELD(cs_predict_settings, png),
     .help = "Draw a map of each step, with the storms outlined on the water vapour."},
    {"tiff", CS_FIELD(cs_predict_settings, tiff), .help = "Also write X.mask.tif, with a page a time step."},
    {"coastlines", CS_FIELD(cs_predict_settings, coastlines), .value_name = "FILE",
     .help =
         "A shapefile for the pictures, or none. Without it, Natural Earth's is used if it is installed."},
    {"overwrite", CS_FIELD(cs_predict_settings, overwrite),
     .help = "Make finished outputs again, and replace those of other models, inputs and programs."},
    {"skip-bad-files", CS_FIELD(cs_predict_settings, skip_bad_files),
     .help = "Warn of a file that cannot be opened or lacks a channel, and go on."},
    {"dry-run", CS_FIELD(cs_predict_settings, dry_run), .unsaved = true,
     .help = "Print the plan, and estimate the job's time from a few samples. It writes no masks."},
    {0},
};

static const cs_option_group groups[] = {
    {"Files", file_options, 0},
    CS_ARCHIVE_GROUP(cs_predict_settings, archive, CS_ARCHIVE_OPTIONS),
    {"Model", cs_inference_options, offsetof(cs_predict_settings, inference)},
    {"Time", cs_time_limit_options, offsetof(cs_predict_settings, limits)},
    {0},
};

static bool run(void *settings, const cs_job *job, cs_error *error) {
    return cs_predict(settings, job, error);
}

static const cs_command program = {
    .name = "climseg-predict",
    .summary = "write masks of tropical cyclones and atmospheric rivers",
    .description =
        "Applies a model to every time step of the data and writes CF NetCDF masks, on each input's "
        "own coordinates and in its own order. Any number of ranks share the steps.\n\n"
        "A second run skips what the same model has finished with the same settings, also within a file. "
        "SIGTERM, "
        "SIGUSR1, SIGINT and --max-time stop it with status 75.",
    .examples = "climseg-predict --model output/best.h5 --datadir era5 --output masks --png\n"
                "mpiexec -n 8 climseg-predict --model a.h5 b.h5 --mirror --datadir 1995.nc --output masks",
    .groups = groups,
    .settings_size = sizeof(cs_predict_settings),
    .run = run,
    .resumable = true,
};

int main(int argc, char **argv) {
    return cs_main(&program, argc, argv);
}
