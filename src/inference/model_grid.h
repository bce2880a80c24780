// The grid that a model runs on: the data's own, or one over the same region at the model's spacing.
#ifndef CS_INFERENCE_MODEL_GRID_H
#define CS_INFERENCE_MODEL_GRID_H

#include "io/sample/survey.h"

// Fills `grid`, which the caller frees, or leaves it empty where the data's own will do.
bool cs_model_grid(const cs_grid *own, const cs_data_profile *model, cs_grid *grid, cs_error *error);

#endif
