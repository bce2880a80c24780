// Scores from one integer confusion matrix. A ratio whose denominator is 0 is NaN.
#ifndef CS_SCORES_SCORE_H
#define CS_SCORES_SCORE_H

#include "core/base/world.h"
#include "core/net/objective.h"
#include "io/output/classes.h"

// Sums the ranks' scores in place. Collective.
void cs_score_reduce(cs_score *score, MPI_Comm comm);

// Adds `pixels` pairs of label and prediction to the confusion matrix, and nothing else. A pair counts only
// if both are below CS_MAX_CLASSES, which leaves out CS_UNLABELLED.
void cs_score_count(cs_score *score, const uint8_t *labels, const uint8_t *predictions, size_t pixels);

// The samples' mean loss.
double cs_score_loss(const cs_score *score);

// Pixels that carry this label, and pixels that were given this prediction.
int64_t cs_score_labelled(const cs_score *score, int class_id);
int64_t cs_score_predicted(const cs_score *score, int class_id);

double cs_score_iou(const cs_score *score, int class_id);
double cs_score_precision(const cs_score *score, int class_id);
double cs_score_recall(const cs_score *score, int class_id);
double cs_score_dice(const cs_score *score, int class_id);

// Over the classes whose union is not empty.
double cs_score_mean_iou(const cs_score *score);
// MLPerf DeepCAM's, for the score of one sample: a class whose union is empty counts 1.
double cs_score_sample_iou(const cs_score *score, int classes);

#endif
