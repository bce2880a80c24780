// The labelled samples that an evaluation covers, each with its prediction from models or from saved masks.
#ifndef CS_EVAL_EVAL_SOURCE_H
#define CS_EVAL_EVAL_SOURCE_H

#include "src/eval/evaluate.h"
#include "src/inference/predictor.h"

typedef struct {
    const cs_eval_settings *settings;
    cs_groups groups;
    cs_dataset *dataset; // the labels
    cs_subset list;
    int classes;

    cs_predictor predictor; // with models

    cs_dataset *masks; // with saved masks
    int64_t *mask_of;  // by sample of `dataset`
    cs_grid grid, mask_grid;
    uint8_t *labels, *mask;
    float *probabilities;
} cs_eval_source;

// Collective, with the same outcome on all ranks. The source must stay where it is. Closing is always safe.
bool cs_eval_source_open(cs_eval_source *source, const cs_eval_settings *settings, const cs_options *options,
                         const cs_world *world, cs_error *error);
void cs_eval_source_close(cs_eval_source *source);

// Collective over the group. On its leader it fills `scored`, whose arrays last until the next call; that
// rank alone may fail.
bool cs_eval_source_read(cs_eval_source *source, int64_t sample, cs_scored_sample *scored, cs_error *error);

#endif
