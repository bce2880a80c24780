// climseg-predict: masks for every file of a dataset.
#ifndef CS_PREDICT_PREDICT_H
#define CS_PREDICT_PREDICT_H

#include "src/predict/settings.h"

// Collective, with the same outcome on all ranks.
bool cs_predict(const cs_predict_settings *settings, const cs_job *launch, cs_error *error);

#endif
