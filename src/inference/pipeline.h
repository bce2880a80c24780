// Predicts a list of samples in three stages that overlap: readers decode the next samples into the back
// end's pinned memory, the back end works on up to CS_MAX_LANES, and workers finish those that it has given
// back.
//
// With bands, all calls but cs_pipeline_destroy are collective over the group. Ranks that have whole samples
// never wait for each other here.
#ifndef CS_INFERENCE_PIPELINE_H
#define CS_INFERENCE_PIPELINE_H

#include "src/inference/predictor.h"

typedef struct {
    int64_t position, sample; // in the list; in the dataset
    bool ok;                  // if not, `error` says why, and every later call returns this again
    cs_error error;

    // On the group's leader.
    cs_grid grid;
    uint8_t *mask;        // (height, width), after --min-area
    float *probabilities; // (classes, height, width), or NULL if they were not asked for
    // What `finish` made. It is released with free(), unless the caller takes it and sets this to NULL.
    void *product;
    size_t product_bytes;
} cs_prediction;

typedef struct {
    bool probabilities;
    // Runs on the leader's workers, several at once. Its failure is the prediction's, on the leader alone,
    // and does not end the list.
    bool (*finish)(void *context, cs_prediction *prediction, cs_error *error);
    void *context;
} cs_pipeline_settings;

typedef struct cs_pipeline cs_pipeline;

// Borrows the predictor, which is open.
cs_pipeline *cs_pipeline_create(const cs_predictor *predictor, const cs_pipeline_settings *settings);
// Takes NULL.
void cs_pipeline_destroy(cs_pipeline *self);

// Takes this group's samples, which it copies. The list before must have been run to its end.
void cs_pipeline_start(cs_pipeline *self, const int64_t *samples, int64_t count);

// Waits for the next prediction, which lasts until the next call; NULL after the last.
cs_prediction *cs_pipeline_next(cs_pipeline *self);

// That of the first model, once a prediction has been made.
void cs_pipeline_print_plan(const cs_pipeline *self, FILE *out);

// Warns if any rank has met missing values. Collective over the world.
void cs_pipeline_report_missing(const cs_pipeline *self);

#endif
