// A training run's metrics.csv as charts.
#ifndef CS_REPORT_TRAINING_CURVES_H
#define CS_REPORT_TRAINING_CURVES_H

#include "core/base/error.h"

#include <stdio.h>

enum { CS_CURVE_COLUMNS = 64 };

typedef struct {
    int columns, epochs;
    char *names[CS_CURVE_COLUMNS];
    double *values[CS_CURVE_COLUMNS]; // (epochs) each; NaN for an empty field
} cs_training_curves;

// The metrics.csv in the model's folder, or for a checkpoint in the one above; NULL if there is none. The
// caller frees it.
char *cs_training_curves_beside(const char *model_path);

// cs_training_curves_free is safe after a failure, and on zeroed curves.
bool cs_training_curves_read(cs_training_curves *curves, const char *path, cs_error *error);
void cs_training_curves_free(cs_training_curves *curves);

// Two figures: the loss, and IoU by class.
void cs_training_curves_draw(FILE *out, const cs_training_curves *curves, int classes);

#endif
