// A few steps of seeded training on any back end, alone or over ranks, and the comparison of two such runs.
#ifndef CS_TESTS_GPU_TRAINING_H
#define CS_TESTS_GPU_TRAINING_H

#include "core/networks/network.h"
#include "src/engine/trial.h"

typedef struct {
    cs_network network;
    const cs_definition *definition; // takes the network's place if it is not NULL
    int height, width;
    int samples; // in a step of all ranks; the second step has only one
    int steps;
    int parts;                    // of a run with a world; 0 or 1 for whole samples
    int restart_after;            // a step after which a new back end takes over the state, or 0
    double loss_scale;            // to start with, or 0
    cs_backend_settings settings; // batch, training, world and band_comm are filled in
} training_case;

// A small Tiramisu on an odd grid, in deterministic float32.
training_case training_tiramisu(void);
training_case training_unet(void);

typedef struct {
    float *start, *parameters;
    float
        *logits; // of one sample after the training, from a back end for evaluation; other bands' rows are 0
    cs_score score; // of all ranks
    cs_optimizer_progress progress;
    char description[256];
} training_outcome;

// `world` may be NULL. Any failure ends the process.
training_outcome training_run(cs_backend_factory *create, const training_case *plan, const cs_world *world);
void training_free(training_outcome *outcome);

// The worst difference in the parameters' changes, the logits, the score and the progress.
cs_deviation training_compare(const training_case *plan, const training_outcome *tested,
                              const training_outcome *expected);

#endif
