// The labelled samples that an evaluation covers, each with its prediction from models or from saved masks.
#ifndef CS_EVAL_EVAL_SOURCE_H
#define CS_EVAL_EVAL_SOURCE_H

#include "io/output/mask_probabilities.h"
#include "src/eval/settings.h"
#include "src/inference/pipeline.h"

// A prediction's `product`.
typedef struct {
    cs_tally tally;
    cs_class_counts counts[CS_MAX_CLASSES];
    uint8_t labels[]; // (height, width)
} cs_sample_scores;

typedef struct {
    char *datadir; // as it was named
    const cs_eval_settings *settings;
    cs_groups groups;
    cs_dataset *dataset; // the labels
    cs_subset list;
    int classes;

    // With models.
    cs_predictor predictor;
    cs_pipeline *pipeline;

    // With saved masks.
    cs_dataset *masks;
    int64_t *mask_of; // by sample of `dataset`
    int64_t *samples, count, next;
    cs_prediction saved;
    cs_probability_reader probabilities;
} cs_eval_source;

// Collective, with the same outcome on all ranks. The source must stay where it is. Closing is always safe.
bool cs_eval_source_open(cs_eval_source *source, const cs_eval_settings *settings, const cs_options *options,
                         const cs_world *world, cs_error *error);
void cs_eval_source_close(cs_eval_source *source);

// These do what cs_pipeline_start and cs_pipeline_next do, also with saved masks.
void cs_eval_source_start(cs_eval_source *source, const int64_t *samples, int64_t count);
const cs_prediction *cs_eval_source_next(cs_eval_source *source);

#endif
