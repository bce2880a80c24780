// Clipping, weight decay, LARC, the optimisers and the loss scale, for host code and GPU kernels.
//
// An update is:
//  1. cs_update_admit, with whether the reduced gradient is finite; stop if it says no.
//  2. With gradient lag: swap the gradient, divided by its loss scale, and its samples with the waiting
//     ones; stop if none waited.
//  3. Count the update in the progress; sum each parameter's cs_parameter_sums; cs_gradient_factor.
//  4. For each parameter cs_parameter_step_of, and for each value w -= rate x cs_update_direction. LAMB
//     also multiplies the rate by cs_lamb_trust, which needs the whole parameter's direction first.
#ifndef CS_CORE_NET_UPDATE_RULE_H
#define CS_CORE_NET_UPDATE_RULE_H

#include "core/base/numeric.h"
#include "core/net/objective.h"

#include <math.h>

enum { CS_LOSS_SCALE_PATIENCE = 200 }; // clean updates before the scale doubles

// A pixel's gradient is about 1 / pixels, so this starts it in the middle of float16's range.
CS_INLINE double cs_initial_loss_scale(cs_dtype dtype, int height, int width) {
    return dtype == CS_FLOAT16 ? exp2(ceil(log2(4.0 * height * width))) : 1;
}

CS_INLINE float cs_initial_second_moment(cs_optimizer_kind kind) {
    return kind == CS_RMSPROP ? 1.0F : 0.0F;
}

// Says whether to go on with this gradient, and moves the loss scale: read the old one first.
CS_INLINE bool cs_update_admit(cs_optimizer_progress *progress, cs_dtype dtype, bool finite) {
    if (dtype != CS_FLOAT16)
        return true;
    if (!finite) {
        progress->skipped++;
        progress->clean_updates = 0;
        progress->loss_scale = CS_MAX(progress->loss_scale / 2, 1.0);
    } else if (++progress->clean_updates >= CS_LOSS_SCALE_PATIENCE) {
        progress->clean_updates = 0;
        progress->loss_scale = CS_MIN(progress->loss_scale * 2, 1e18);
    }
    return finite;
}

// Sums of products over one parameter, of the gradient as it is stored (g) and the weights (w).
typedef struct {
    double gg, gw, ww;
} cs_parameter_sums;

// A frozen parameter adds nothing to the gradient's norm, but its overflow still shows, as NaN.
CS_INLINE double cs_counted_squares(double gg, bool frozen) {
    return frozen ? 0 * gg : gg;
}

// What turns the stored gradient into the clipped mean. `divisor` is samples x loss scale.
CS_INLINE double cs_gradient_factor(const cs_optimizer *optimizer, double all_gg, double divisor) {
    double norm = sqrt(all_gg) / divisor;
    bool clipped = optimizer->clip_norm > 0 && norm > optimizer->clip_norm;
    return (clipped ? optimizer->clip_norm / norm : 1) / divisor;
}

typedef struct {
    float from_gradient, from_weight; // the optimiser sees from_gradient x g + from_weight x w
    float first_correction, second_correction;
    float decay; // of AdamW and LAMB, which keep it out of the moments
} cs_parameter_step;

// `updates` includes this one.
CS_INLINE cs_parameter_step cs_parameter_step_of(const cs_optimizer *optimizer, const cs_parameter_sums *sums,
                                                 bool is_filter, bool frozen, double factor, double rate,
                                                 int64_t updates) {
    bool decoupled = optimizer->kind == CS_ADAMW || optimizer->kind == CS_LAMB;
    double decay = is_filter && !frozen ? optimizer->weight_decay : 0, coupled = decoupled ? 0 : decay,
           larc = 1;
    if (optimizer->larc) {
        double squares = factor * factor * sums->gg + coupled * (2 * factor * sums->gw + coupled * sums->ww);
        larc = sums->ww > 0 && squares > 0 ? 0.002 * sqrt(sums->ww / squares) : 1.0 / 16000;
        if (optimizer->larc_mode == CS_LARC_CLIP_LR)
            larc = larc < rate ? larc / rate : 1;
        else if (optimizer->larc_mode == CS_LARC_CLIP)
            larc = CS_MIN(larc, 1.0);
    }
    cs_parameter_step step;
    step.from_gradient = frozen ? 0 : (float)(larc * factor);
    step.from_weight = (float)(larc * coupled);
    step.first_correction = (float)(1 / (1 - pow(0.9, (double)updates)));
    step.second_correction = (float)sqrt(1 - pow(0.999, (double)updates));
    step.decay = (float)(decay - coupled);
    return step;
}

// Advances the moments m and v of one value.
CS_INLINE float cs_update_direction(cs_optimizer_kind kind, const cs_parameter_step *step,
                                    float stored_gradient, float w, float *m, float *v) {
    float g = step->from_gradient * stored_gradient + step->from_weight * w;
    if (kind == CS_SGD)
        return g;
    if (kind == CS_MOMENTUM)
        return *m = 0.9F * *m + g;
    if (kind == CS_RMSPROP) {
        *v += 0.1F * (g * g - *v);
        return g / sqrtf(*v + 1e-10F);
    }
    *m += 0.1F * (g - *m);
    *v += 0.001F * (g * g - *v);
    // Adam's epsilon stands beside the uncorrected root, LAMB's beside the corrected one.
    float epsilon = kind == CS_LAMB ? 1e-6F * step->second_correction : 1e-8F;
    return step->first_correction * step->second_correction * *m / (sqrtf(*v) + epsilon) + step->decay * w;
}

CS_INLINE double cs_lamb_trust(double ww, double direction_squares) {
    return ww > 0 && direction_squares > 0 ? sqrt(ww / direction_squares) : 1;
}

CS_INLINE float cs_averaged(float average, float weight, float share) {
    return (1 - share) * average + share * weight;
}

#endif
