// climseg-predict: masks for every file of a dataset.
#ifndef CS_PREDICT_PREDICT_H
#define CS_PREDICT_PREDICT_H

#include "src/inference/inference.h"

typedef struct {
    cs_inference inference;
    const char *datadir, *output, *coastlines;
    bool probabilities, png, tiff, overwrite, skip_bad_files;
} cs_predict_settings;

// Collective, with the same outcome on all ranks.
bool cs_predict(const cs_predict_settings *settings, const cs_world *world, cs_error *error);

#endif
