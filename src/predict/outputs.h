// The names of what climseg-predict writes, and what a mask says of how it was made.
#ifndef CS_PREDICT_OUTPUTS_H
#define CS_PREDICT_OUTPUTS_H

#include "io/output/mask_file.h"
#include "src/inference/predictor.h"
#include "src/predict/predict.h"

#define CS_TIFF_SUFFIX ".mask.tif"

typedef struct {
    const cs_predict_settings *settings; // borrowed
    const cs_predictor *predictor;       // borrowed
    char *identity, *model_paths, *method;
} cs_outputs;

cs_outputs cs_outputs_of(const cs_predict_settings *settings, const cs_predictor *predictor);
// Safe on zeros.
void cs_outputs_free(cs_outputs *outputs);

// The caller frees both.
char *cs_output_path(const cs_outputs *outputs, const cs_data_file *file, const char *suffix);
char *cs_output_picture_path(const cs_outputs *outputs, const cs_data_file *file, int step);

// Whether all that is asked for is there, from these models and settings and this input.
bool cs_outputs_finished(const cs_outputs *outputs, const cs_data_file *file);

// Begins the mask of the file that starts with `sample`. NULL on failure.
cs_mask_file *cs_outputs_create_mask(const cs_outputs *outputs, int64_t sample, const cs_grid *grid,
                                     cs_error *error);

#endif
