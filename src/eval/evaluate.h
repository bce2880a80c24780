// climseg-eval: scores a model, or saved masks, against labels.
#ifndef CS_EVAL_EVALUATE_H
#define CS_EVAL_EVALUATE_H

#include "io/sample/split.h"
#include "src/inference/inference.h"
#include "src/scores/tally.h"

typedef struct {
    cs_inference inference;
    const char *predictions, *datadir;
    cs_set split;
    cs_split_mode split_mode;
    int64_t max_files;
    int label_id, classes;
    bool skip_bad_files;
    cs_storm_rule rule;
    int resamples;
    int64_t seed;
    const char *json, *csv, *report, *metrics, *coastlines;
    int maps;
} cs_eval_settings;

// What `options` does not give is taken from the model. Collective, with the same outcome on all ranks.
bool cs_evaluate(const cs_eval_settings *settings, const cs_options *options, const cs_world *world,
                 cs_error *error);

#endif
