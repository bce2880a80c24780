// How well the labellers agree with each other, where one scene has several sets of labels: within a file, or
// in files of one time whose names differ only in a final _NUMBER, as ClimateNet's do.
#ifndef CS_SCORES_AGREEMENT_H
#define CS_SCORES_AGREEMENT_H

#include "io/sample/split.h"
#include "src/scores/score.h"

typedef struct {
    cs_score pooled; // `samples` counts pairs of label sets
    // Each pair's own IoU, summed over the pairs in which a labeller drew the class.
    double iou_sum[CS_MAX_CLASSES], pairs_with[CS_MAX_CLASSES];
} cs_agreement;

// Over the scenes of `list`. Collective, with the same outcome on all ranks.
bool cs_measure_agreement(cs_dataset *dataset, const cs_subset *list, cs_agreement *agreement,
                          cs_error *error);

// The mean over pairs; NaN if no labeller drew the class.
double cs_agreement_mean_iou(const cs_agreement *agreement, int class_id);

#endif
