// climseg-eval: scores a model, or saved masks, against labels.
#ifndef CS_EVAL_EVALUATE_H
#define CS_EVAL_EVALUATE_H

#include "src/eval/settings.h"
#include "src/options/program.h"

// What the options do not give is taken from the model. Collective, with the same outcome on all ranks.
bool cs_evaluate(cs_eval_settings *settings, const cs_job *launch, cs_error *error);

#endif
