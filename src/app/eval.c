#include "src/eval/evaluate.h"
#include "src/options/program.h"

#include <math.h>

static const cs_option data_options[] = {
    {"datadir", CS_FIELD(cs_eval_settings, datadir), .value_name = "DIR...", .required = true,
     .help = "Folders and files of labelled samples, whose variables and labels are joined by time."},
    {"predictions", CS_FIELD(cs_eval_settings, predictions), .value_name = "DIR...",
     .help = "Saved masks to score in place of --model. They are matched by name, or else by time."},
    {"split", CS_FIELD(cs_eval_settings, split), .choices = cs_set_names, .fallback = "all",
     .help = "Which samples, as the model's training run divided the folder."},
    {"split-mode", CS_FIELD(cs_eval_settings, split_mode), .choices = cs_split_mode_names,
     .help = "Divide the folder in this way, whatever the model recorded."},
    {"trn-sz", CS_FIELD(cs_eval_settings, max_files), CS_RANGE(0, INFINITY),
     .help = "Keep so many of the sorted files, or 0 for all, whatever the model recorded."},
    {"label-id", CS_FIELD(cs_eval_settings, label_id), CS_RANGE(0, CS_MAX_LABEL_SETS - 1),
     .help =
         "Which of a file's sets of labels. Without it, the one that the model was trained on, or else 0."},
    {"classes", CS_FIELD(cs_eval_settings, classes), .fallback = "3", CS_RANGE(2, CS_MAX_CLASSES),
     .help = "The number of classes in saved masks."},
    {"skip-bad-files", CS_FIELD(cs_eval_settings, skip_bad_files),
     .help = "Warn of a file that cannot be opened or lacks labels or a channel, and go on."},
    {0},
};

static const cs_option score_options[] = {
    {"compare", CS_FIELD(cs_eval_settings, compare),
     .help = "Score each entry of --model or --predictions by itself, in one table with its differences from "
             "the first."},
    {"min-pixels", CS_FIELD(cs_eval_settings, rule.min_pixels), .fallback = "1",
     CS_RANGE(1, CS_MAX_GRID_POINTS), .help = "Count only storms of at least this size."},
    {"min-overlap", CS_FIELD(cs_eval_settings, rule.min_overlap), .fallback = "0.1", CS_RANGE(0, 1),
     .help = "The share of a storm that the other side must cover for it to be found, or not invented."},
    {"bootstrap", CS_FIELD(cs_eval_settings, resamples), .fallback = "2000", CS_RANGE(0, 1e6),
     .help = "How often to draw the dates for the intervals."},
    {"seed", CS_FIELD(cs_eval_settings, seed), .fallback = "0", .help = "Of those draws."},
    {0},
};

static const cs_option output_options[] = {
    {"json", CS_FIELD(cs_eval_settings, json), .value_name = "FILE", .help = "Write the scores as JSON."},
    {"csv", CS_FIELD(cs_eval_settings, csv), .value_name = "FILE", .help = "Write a row of scores a sample."},
    {"report", CS_FIELD(cs_eval_settings, report), .value_name = "DIR",
     .help = "Write index.html, which needs no other file, with scores.json and samples.csv."},
    {"overwrite", CS_FIELD(cs_eval_settings, overwrite),
     .help = "Replace files that are not an evaluation's."},
    {"maps", CS_FIELD(cs_eval_settings, maps), .fallback = "3", CS_RANGE(0, 50),
     .help = "How many of the best samples, and of the worst, the report shows."},
    {"metrics", CS_FIELD(cs_eval_settings, metrics), .value_name = "FILE",
     .help = "The metrics.csv for the report's training curves. Without it, the one beside the model."},
    {"coastlines", CS_FIELD(cs_eval_settings, coastlines), .value_name = "FILE",
     .help = "A shapefile for the maps, or none. Without it, Natural Earth's is used if it is installed."},
    {0},
};

static const cs_option_group groups[] = {
    {"Data", data_options, 0},
    CS_ARCHIVE_GROUP(cs_eval_settings, archive, cs_labelled_archive_options),
    {"Model", cs_inference_options, offsetof(cs_eval_settings, inference)},
    {"Scores", score_options, 0},
    {"Output", output_options, 0},
    {0},
};

static bool run(void *settings, const cs_job *job, cs_error *error) {
    return cs_evaluate(settings, job, error);
}

static const cs_command program = {
    .name = "climseg-eval",
    .summary = "score a model, or saved masks, against labels",
    .description =
        "Prints each class's IoU, precision, recall and Dice from one confusion matrix of all "
        "samples, with intervals over dates, the storms found, missed and invented, and the labellers' "
        "agreement where a scene has several sets of labels.\n\n"
        "The scores do not depend on the number of ranks.",
    .examples = "climseg-eval --model output/best.h5 --datadir data --split test --report report\n"
                "mpiexec -n 4 climseg-eval --predictions masks --datadir labelled --json scores.json",
    .groups = groups,
    .settings_size = sizeof(cs_eval_settings),
    .run = run,
};

int main(int argc, char **argv) {
    return cs_main(&program, argc, argv);
}
