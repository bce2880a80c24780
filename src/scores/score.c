#include "src/scores/score.h"

#include <math.h>

#include "core/base/numeric.h"
#include "core/geo/regions.h"

void cs_score_reduce(cs_score *score, MPI_Comm comm) {
    cs_allreduce(&score->loss_sum, 1, MPI_DOUBLE, MPI_SUM, comm);
    cs_allreduce(&score->samples, 1, MPI_INT64_T, MPI_SUM, comm);
    cs_allreduce(score->confusion, CS_MAX_CLASSES * CS_MAX_CLASSES, MPI_INT64_T, MPI_SUM, comm);
}

void cs_score_count(cs_score *score, const uint8_t *labels, const uint8_t *predictions, size_t pixels) {
    // Both are mostly long runs of one class.
    for (size_t i = 0, length; i < pixels; i += length) {
        length = cs_run_length(labels + i, (int)CS_MIN(pixels - i, INT32_MAX));
        for (size_t j = i, part; labels[i] < CS_MAX_CLASSES && j < i + length; j += part) {
            part = cs_run_length(predictions + j, (int)(i + length - j));
            if (predictions[j] < CS_MAX_CLASSES)
                score->confusion[labels[i]][predictions[j]] += (int64_t)part;
        }
    }
}

static double ratio(double part, int64_t whole) {
    return whole ? part / (double)whole : NAN;
}

double cs_score_loss(const cs_score *score) {
    return ratio(score->loss_sum, score->samples);
}

int64_t cs_score_labelled(const cs_score *score, int class_id) {
    int64_t pixels = 0;
    for (int predicted = 0; predicted < CS_MAX_CLASSES; predicted++)
        pixels += score->confusion[class_id][predicted];
    return pixels;
}

int64_t cs_score_predicted(const cs_score *score, int class_id) {
    int64_t pixels = 0;
    for (int label = 0; label < CS_MAX_CLASSES; label++)
        pixels += score->confusion[label][class_id];
    return pixels;
}

double cs_score_iou(const cs_score *score, int class_id) {
    int64_t hits = score->confusion[class_id][class_id];
    return ratio(hits, cs_score_labelled(score, class_id) + cs_score_predicted(score, class_id) - hits);
}

double cs_score_precision(const cs_score *score, int class_id) {
    return ratio(score->confusion[class_id][class_id], cs_score_predicted(score, class_id));
}

double cs_score_recall(const cs_score *score, int class_id) {
    return ratio(score->confusion[class_id][class_id], cs_score_labelled(score, class_id));
}

double cs_score_dice(const cs_score *score, int class_id) {
    return ratio(2 * score->confusion[class_id][class_id],
                 cs_score_labelled(score, class_id) + cs_score_predicted(score, class_id));
}

double cs_score_mean_iou(const cs_score *score) {
    double sum = 0;
    int present = 0;
    for (int class_id = 0; class_id < CS_MAX_CLASSES; class_id++) {
        double iou = cs_score_iou(score, class_id);
        if (!isnan(iou)) {
            sum += iou;
            present++;
        }
    }
    return ratio(sum, present);
}

double cs_score_sample_iou(const cs_score *score, int classes) {
    double sum = 0;
    for (int class_id = 0; class_id < classes; class_id++) {
        double iou = cs_score_iou(score, class_id);
        sum += isnan(iou) ? 1 : iou;
    }
    return sum / classes;
}
