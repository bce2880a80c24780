// The names of what climseg-predict writes, and what a mask says of how it was made.
#ifndef CS_PREDICT_OUTPUTS_H
#define CS_PREDICT_OUTPUTS_H

#include "io/output/mask_file.h"
#include "src/inference/predictor.h"
#include "src/predict/settings.h"

#define CS_TIFF_SUFFIX ".mask.tif"

// Of int64_t alone, so that MPI can add them.
typedef struct {
    int64_t input_key;  // its cs_identity_key
    int64_t done_steps; // by earlier runs; all of them where the outputs are finished
} cs_file_progress;

typedef struct {
    const cs_predict_settings *settings; // borrowed
    const cs_predictor *predictor;       // borrowed
    char *identity, *model_paths, *method;
    char *real_model_paths, *input_folder;
    cs_file_progress *progress; // by file; cs_survey_outputs fills it
} cs_outputs;

cs_outputs cs_outputs_of(const cs_predict_settings *settings, const cs_predictor *predictor);
// Safe on zeros.
void cs_outputs_free(cs_outputs *outputs);

// The caller frees it.
char *cs_output_path(const cs_outputs *outputs, const cs_data_file *file, const char *suffix);

// All that shapes the steps of a file's outputs, for its resume log. The caller frees it.
char *cs_outputs_recipe(const cs_outputs *outputs, int64_t file);

// Begins the mask of the file that holds `sample`. NULL on failure.
cs_mask_file *cs_outputs_create_mask(const cs_outputs *outputs, int64_t sample, const cs_grid *grid,
                                     cs_error *error);

#endif
