// Runs two back ends of one graph on the same seeded numbers, and finds where they differ most.
#ifndef CS_ENGINE_TRIAL_H
#define CS_ENGINE_TRIAL_H

#include "core/net/backend.h"

typedef struct {
    double error; // relative L2; infinite if either side has a NaN
    char where[2 * CS_NAME_SIZE];
    // For graphs in which a gradient may be 0 but for rounding, as a bias's is before batch normalisation:
    // the share of the whole gradient's norm that is added to each parameter's, and likewise of its change.
    double gradient_floor;
    bool saw_gradient; // if the reference's is all 0, any back end agrees with it
} cs_deviation;

// Keeps in `worst` the larger of it and this comparison. `floor` is added to the expected values' norm.
void cs_deviation_add(cs_deviation *worst, const float *values, const float *expected, size_t count,
                      double floor, const char *what, const char *name);

// Compares logits, scores, gradients and two updates. Both back ends must be fresh and made for training.
bool cs_trial_compare(cs_backend *tested, cs_backend *reference, uint64_t seed, cs_deviation *worst,
                      cs_error *error);

#endif
