// What earlier runs have left in the output folder.
#ifndef CS_PREDICT_SURVEY_H
#define CS_PREDICT_SURVEY_H

#include "src/predict/outputs.h"

// Claims the outputs' names and fills `outputs->progress`. Fails, having changed nothing, if an output would
// replace what is not this command's. Collective, with the same outcome on all ranks.
bool cs_survey_outputs(cs_outputs *outputs, const cs_supervisor *supervisor, cs_error *error);

#endif
