// From samples to class probabilities on their own grids, averaged over models and over mirrored and rolled
// copies.
#ifndef CS_INFERENCE_PREDICTOR_H
#define CS_INFERENCE_PREDICTOR_H

#include "src/inference/feed.h"
#include "src/inference/tile_runner.h"

typedef struct {
    cs_model model;
    cs_feed feed;
    cs_tile_runner runner;
} cs_member;

typedef struct {
    const cs_inference *settings; // borrowed
    const cs_groups *groups;      // borrowed
    cs_member *members;           // one a model
    int member_count, classes;
    cs_dataset *dataset; // the first member's; the others list the same samples

    // The last sample's. The arrays are on the group's leader.
    const cs_grid *grid;
    float *probabilities; // (classes, height, width)
    uint8_t *mask;        // (height, width)

    float *on_model_grid, *plane; // scratch for regridding
    bool described;
} cs_predictor;

// All but cs_predictor_run and cs_predictor_close are collective over the world, with one outcome.

// Reads the models. cs_predictor_close is safe after a failure, and on a zeroed predictor.
bool cs_predictor_load(cs_predictor *predictor, const cs_inference *settings, const cs_groups *groups,
                       cs_error *error);
// Opens the data with each model's channels in place of those of `options`.
bool cs_predictor_open(cs_predictor *predictor, const char *path, cs_dataset_options options,
                       cs_error *error);
void cs_predictor_close(cs_predictor *predictor);

// Begins to read this group's share of the list, which must then be run in order until the list is ended.
bool cs_predictor_begin_list(cs_predictor *predictor, const cs_subset *list, cs_error *error);
// Warns of missing values.
void cs_predictor_end_list(cs_predictor *predictor);

// Collective over the group, with the same outcome on its ranks.
bool cs_predictor_run(cs_predictor *predictor, int64_t sample, cs_error *error);

// The models' identities, and their paths, parted by spaces. The caller frees both.
char *cs_predictor_identity(const cs_predictor *predictor);
char *cs_predictor_paths(const cs_predictor *predictor);

#endif
