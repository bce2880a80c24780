#include "core/net/objective.h"

#include <math.h>
#include <stddef.h>

const char *const cs_loss_names[] = {"weighted", "ce", "focal", "jaccard", "ce-dice", NULL};
const char *const cs_class_weighting_names[] = {"inverse", "inverse-sqrt", "deepcam", NULL};
const char *const cs_optimizer_names[] = {"SGD", "Momentum", "RMSProp", "Adam", "AdamW", "LAMB", NULL};
const char *const cs_larc_mode_names[] = {"clip", "clip-lr", "scale", NULL};
const char *const cs_dtype_names[] = {"float32", "float16", "bfloat16", "auto", NULL};

void cs_loss_weigh_classes(cs_loss *loss, const double *frequencies, int classes,
                           cs_class_weighting weighting) {
    double weights[CS_MAX_CLASSES] = {0}, sum = 0;
    for (int c = 0; c < classes; c++) {
        const double f = frequencies[c];
        if (f > 0)
            weights[c] = 1 / (weighting == CS_WEIGHTS_DEEPCAM        ? pow(f, 0.125)
                              : weighting == CS_WEIGHTS_INVERSE_SQRT ? sqrt(f)
                                                                     : f);
        sum += weights[c];
    }
    if (weighting == CS_WEIGHTS_DEEPCAM)
        sum = 1;
    for (int c = 0; c < CS_MAX_CLASSES; c++)
        loss->class_weights[c] = sum > 0 ? (float)(weights[c] / sum) : 0;
}

void cs_score_accumulate(cs_score *total, const cs_score *part) {
    total->loss_sum += part->loss_sum;
    total->samples += part->samples;
    for (int label = 0; label < CS_MAX_CLASSES; label++)
        for (int prediction = 0; prediction < CS_MAX_CLASSES; prediction++)
            total->confusion[label][prediction] += part->confusion[label][prediction];
}
