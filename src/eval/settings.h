// The values of climseg-eval's options.
#ifndef CS_EVAL_SETTINGS_H
#define CS_EVAL_SETTINGS_H

#include "io/sample/split.h"
#include "src/inference/inference.h"
#include "src/scores/tally.h"

typedef struct {
    cs_inference inference;
    cs_text_list datadir, predictions;
    cs_archive_settings archive;
    cs_set split;
    cs_split_mode split_mode;
    int64_t max_files;
    int label_id, classes;
    bool compare, skip_bad_files, overwrite;
    cs_storm_rule rule;
    int resamples;
    int64_t seed;
    const char *json, *csv, *report, *metrics, *coastlines;
    int maps;
} cs_eval_settings;

#endif
