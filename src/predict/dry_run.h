// --dry-run: the plan, and the job's time as a few samples foretell it. Nothing is written.
#ifndef CS_PREDICT_DRY_RUN_H
#define CS_PREDICT_DRY_RUN_H

#include "src/predict/outputs.h"

// `started` is when the job did. Collective, with the same outcome on all ranks.
bool cs_predict_dry_run(const cs_outputs *outputs, double started, cs_error *error);

#endif
