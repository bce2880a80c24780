// Softmax with the loss and its gradient, a pixel in each lane. core/net/loss_rule.h states the same for one.
#ifndef CS_CPU_TUNED_KERNELS_LOSS_H
#define CS_CPU_TUNED_KERNELS_LOSS_H

#include "cpu/tuned/kernels/vector.h"

// e^x for x <= 0. It stops at e^-50, which keeps slow subnormal numbers out of the backward pass.
CS_INLINE vec exp_of(vec x) {
    const float shifter = 12582912.0F; // adding 1.5 x 2^23 leaves the nearest whole number in the low bits
    x = choose(x < -50.0F, splat(-50), x);
    vec shifted = x * 1.44269504F + shifter, whole = shifted - shifter;
    vec rest = x - whole * 0.693359375F + whole * 2.12194440e-4F, series = splat(1);
    UNROLL
    for (int term = 7; term > 0; term--)
        series = 1 + series * rest * (1.0F / (float)term);
    return series * (vec)(((vec_bits)shifted + 127) << 23);
}

// ln x for x >= 1, as e ln 2 + 2 atanh((m - 1) / (m + 1)) with x = m 2^e and m near 1.
CS_INLINE vec log_of(vec x) {
    const uint32_t root_half = 0x3F3504F3;
    vec_bits exponent = ((vec_bits)x - root_half) >> 23;
    vec m = (vec)((vec_bits)x - (exponent << 23)), s = (m - 1) / (m + 1), series = {0};
    UNROLL
    for (int term = 9; term > 0; term -= 2)
        series = 2.0F / (float)term + series * s * s;
    return __builtin_convertvector((vec_mask)exponent, vec) * 0.693147181F + series * s +
           x * 0; // keeps a NaN
}

typedef struct {
    vec probability[CS_MAX_CLASSES];
    vec p, log_p, weight; // of the label
    vec_mask label, labelled, prediction;
} softmax_lanes;

CS_INLINE void softmax(const cs_loss *loss, int classes, int stride, const float *logits,
                       const uint8_t *labels, int count, softmax_lanes *out) {
    vec *values = out->probability;
    for (int lane = 0; lane < LANES; lane++) {
        out->label[lane] = lane < count ? labels[lane] : CS_UNLABELLED;
        for (int c = 0; c < classes; c++)
            values[c][lane] = lane < count ? logits[lane * stride + c] : 0;
    }
    out->labelled = out->label < classes;
    out->prediction = (vec_mask){0};
    vec largest = values[0], sum = {0}, picked = {0};
    for (int c = 1; c < classes; c++) {
        vec_mask better = values[c] > largest;
        largest = choose(better, values[c], largest);
        out->prediction = (better & c) | (~better & out->prediction);
    }
    for (int c = 0; c < classes; c++) {
        picked += only_where(out->label == c, values[c] - largest);
        sum += values[c] = exp_of(values[c] - largest);
    }
    out->log_p = only_where(out->labelled, picked - log_of(sum));
    out->p = out->weight = (vec){0};
    for (int c = 0; c < classes; c++) {
        values[c] = only_where(out->labelled, values[c] / sum);
        out->p += only_where(out->label == c, values[c]);
        out->weight +=
            only_where(out->label == c, splat(loss->kind == CS_LOSS_WEIGHTED ? loss->class_weights[c] : 1));
    }
}

static void probabilities(int classes, int stride, const float *logits, int count,
                          float (*result)[CS_PIXEL_RUN]) {
    for (int pixel = 0; pixel < CS_ROUND_UP(count, LANES); pixel++)
        for (int c = 0; c < classes; c++)
            result[c][pixel] = pixel < count ? logits[pixel * stride + c] : 0;
    for (int first = 0; first < count; first += LANES) {
        vec largest = load(result[0] + first), sum = {0};
        for (int c = 1; c < classes; c++)
            largest = choose(load(result[c] + first) > largest, load(result[c] + first), largest);
        for (int c = 0; c < classes; c++) {
            vec power = exp_of(load(result[c] + first) - largest);
            store(result[c] + first, power);
            sum += power;
        }
        for (int c = 0; c < classes; c++)
            store(result[c] + first, load(result[c] + first) / sum);
    }
}

CS_INLINE vec floored_log(vec log_p) {
    return choose(log_p < CS_FOCAL_LOG_FLOOR, splat(CS_FOCAL_LOG_FLOOR), log_p);
}

static void measure(const cs_loss *loss, int classes, int stride, const float *logits, const uint8_t *labels,
                    int count, cs_loss_tally *tally) {
    vec pixel_loss = {0}, both[CS_MAX_CLASSES] = {{0}}, total[CS_MAX_CLASSES] = {{0}}, labelled = {0};
    for (int first = 0; first < count; first += LANES) {
        softmax_lanes at;
        softmax(loss, classes, stride, logits + (size_t)first * stride, labels + first, count - first, &at);
        pixel_loss -= loss->kind == CS_LOSS_FOCAL ? (1 - at.p) * (1 - at.p) * floored_log(at.log_p)
                                                  : at.weight * at.log_p;
        labelled += only_where(at.labelled, splat(1));
        for (int c = 0; c < classes; c++) {
            both[c] += only_where(at.label == c, at.p);
            total[c] += at.probability[c] + only_where(at.label == c, splat(1));
        }
        for (int lane = 0; lane < LANES; lane++)
            if (at.labelled[lane])
                tally->confusion[at.label[lane]][at.prediction[lane]]++;
    }
    for (int lane = 0; lane < LANES; lane++) {
        tally->sums.pixel_loss += pixel_loss[lane];
        tally->sums.labelled += labelled[lane];
        for (int c = 0; c < classes; c++) {
            tally->sums.both[c] += both[c][lane];
            tally->sums.total[c] += total[c][lane];
        }
    }
}

static void loss_gradient(const cs_loss *loss, const cs_loss_slopes *slopes, int classes, int stride,
                          const float *logits, const uint8_t *labels, int count, float *gradient) {
    for (int first = 0; first < count; first += LANES) {
        softmax_lanes at;
        softmax(loss, classes, stride, logits + (size_t)first * stride, labels + first, count - first, &at);
        vec factor = at.weight, expected = {0}, result[CS_MAX_CLASSES];
        if (loss->kind == CS_LOSS_FOCAL)
            factor *= (1 - at.p) * (only_where(at.log_p >= CS_FOCAL_LOG_FLOOR, 1 - at.p) -
                                    2 * at.p * floored_log(at.log_p));
        for (int c = 0; c < classes; c++) {
            result[c] = slopes->total[c] + only_where(at.label == c, splat(slopes->both[c]));
            expected += at.probability[c] * result[c];
        }
        for (int c = 0; c < classes; c++)
            result[c] =
                slopes->pixel_loss * factor * (at.probability[c] - only_where(at.label == c, splat(1))) +
                at.probability[c] * (result[c] - expected);
        for (int lane = 0; lane < CS_MIN(LANES, count - first); lane++, gradient += stride) {
            for (int c = 0; c < stride; c += CS_NARROW)
                *(quad *)(gradient + c) = (quad){0};
            for (int c = 0; c < classes; c++)
                gradient[c] = result[c][lane];
        }
    }
}

#endif
