// The losses, pixel by pixel, for host code and GPU kernels.
//
// A sample's loss depends on its pixels only through cs_loss_sums. So: add up the labelled pixels (over
// all bands), take the value and the slopes from the sums, then make each pixel's gradient from the slopes.
#ifndef CS_CORE_NET_LOSS_RULE_H
#define CS_CORE_NET_LOSS_RULE_H

#include "core/base/numeric.h"
#include "core/net/objective.h"

#include <math.h>

#define CS_FOCAL_LOG_FLOOR (-18.420680743952367F) // ln 1e-8
#define CS_OVERLAP_EPSILON 1e-7

// Only doubles, so that it reduces as an array.
typedef struct {
    double labelled, pixel_loss;
    double both[CS_MAX_CLASSES], total[CS_MAX_CLASSES]; // the sums of p y and of p + y
} cs_loss_sums;

// The derivatives of the scaled loss by the sums.
typedef struct {
    float pixel_loss, both[CS_MAX_CLASSES], total[CS_MAX_CLASSES];
} cs_loss_slopes;

// The first of the largest logits.
CS_INLINE int cs_predicted_class(const float *logits, int classes) {
    int best = 0;
    for (int c = 1; c < classes; c++)
        best = logits[c] > logits[best] ? c : best;
    return best;
}

// Fills `probabilities` and returns the logarithm of the label's.
CS_INLINE float cs_softmax(const float *logits, int classes, int label, float *probabilities) {
    float largest = logits[cs_predicted_class(logits, classes)], sum = 0;
    for (int c = 0; c < classes; c++)
        sum += probabilities[c] = expf(logits[c] - largest);
    for (int c = 0; c < classes; c++)
        probabilities[c] /= sum;
    return logits[label] - largest - logf(sum);
}

// One labelled pixel's term of `pixel_loss`; p is the label's probability.
CS_INLINE float cs_pixel_loss(const cs_loss *loss, int label, float p, float log_p) {
    if (loss->kind == CS_LOSS_FOCAL)
        return -(1 - p) * (1 - p) * (log_p < CS_FOCAL_LOG_FLOOR ? CS_FOCAL_LOG_FLOOR : log_p);
    return loss->kind == CS_LOSS_WEIGHTED ? -loss->class_weights[label] * log_p : -log_p;
}

// Returns the sample's loss, and the slopes of `scale` times it.
CS_INLINE double cs_loss_finish(const cs_loss *loss, const cs_loss_sums *sums, int classes, double scale,
                                cs_loss_slopes *slopes) {
    double per_pixel = loss->kind == CS_LOSS_JACCARD ? 0 : 1 / CS_MAX(sums->labelled, 1);
    double value = sums->pixel_loss * per_pixel;
    slopes->pixel_loss = (float)(scale * per_pixel);
    for (int c = 0; c < classes; c++) {
        double both = sums->both[c], total = sums->total[c] + CS_OVERLAP_EPSILON;
        double overlap = 1, by_both = 0, by_total = 0;
        if (loss->kind == CS_LOSS_JACCARD) {
            overlap = both / (total - both);
            by_both = (1 + overlap) / (total - both);
            by_total = -overlap / (total - both);
        } else if (loss->kind == CS_LOSS_CE_DICE) {
            overlap = (2 * both + CS_OVERLAP_EPSILON) / total;
            by_both = 2 / total;
            by_total = -overlap / total;
        }
        value += (1 - overlap) / classes;
        slopes->both[c] = (float)(-scale * by_both / classes);
        slopes->total[c] = (float)(-scale * by_total / classes);
    }
    return value;
}

// One labelled pixel's gradient by its logits.
CS_INLINE void cs_pixel_gradient(const cs_loss *loss, const cs_loss_slopes *slopes, int classes, int label,
                                 const float *probabilities, float log_p, float *gradient) {
    float p = probabilities[label], factor = loss->kind == CS_LOSS_WEIGHTED ? loss->class_weights[label] : 1;
    if (loss->kind == CS_LOSS_FOCAL)
        factor = log_p < CS_FOCAL_LOG_FLOOR ? -2 * (1 - p) * p * CS_FOCAL_LOG_FLOOR
                                            : (1 - p) * (1 - p - 2 * p * log_p);
    float expected = p * slopes->both[label];
    for (int c = 0; c < classes; c++)
        expected += probabilities[c] * slopes->total[c];
    for (int c = 0; c < classes; c++) {
        float y = c == label ? 1.0F : 0.0F;
        gradient[c] = slopes->pixel_loss * factor * (probabilities[c] - y) +
                      probabilities[c] * (slopes->total[c] + y * slopes->both[c] - expected);
    }
}

#endif
