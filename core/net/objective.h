// The choices of loss, optimiser and precision. Each list of names follows its enum and ends with NULL.
#ifndef CS_CORE_NET_OBJECTIVE_H
#define CS_CORE_NET_OBJECTIVE_H

#include "core/networks/network.h"

#include <stdint.h>

enum { CS_UNLABELLED = 255 };

typedef enum { CS_LOSS_WEIGHTED, CS_LOSS_CE, CS_LOSS_FOCAL, CS_LOSS_JACCARD, CS_LOSS_CE_DICE } cs_loss_kind;
extern const char *const cs_loss_names[];

typedef struct {
    cs_loss_kind kind;
    float class_weights[CS_MAX_CLASSES]; // read by CS_LOSS_WEIGHTED alone
} cs_loss;

// 1/f or 1/sqrt(f), both scaled to sum 1; or f^(-1/8) as it is.
typedef enum { CS_WEIGHTS_INVERSE, CS_WEIGHTS_INVERSE_SQRT, CS_WEIGHTS_DEEPCAM } cs_class_weighting;
extern const char *const cs_class_weighting_names[];

// A class with f = 0 gets 0.
void cs_loss_weigh_classes(cs_loss *loss, const double *frequencies, int classes,
                           cs_class_weighting weighting);

typedef enum { CS_SGD, CS_MOMENTUM, CS_RMSPROP, CS_ADAM, CS_ADAMW, CS_LAMB } cs_optimizer_kind;
extern const char *const cs_optimizer_names[];

typedef enum { CS_LARC_CLIP, CS_LARC_CLIP_LR, CS_LARC_SCALE } cs_larc_mode;
extern const char *const cs_larc_mode_names[];

typedef struct {
    cs_optimizer_kind kind;
    bool larc;
    cs_larc_mode larc_mode;
    double weight_decay, clip_norm; // 0 turns either off
    bool decays_vectors;            // as well as filters
} cs_optimizer;

// The optimiser's scalar state; a checkpoint keeps all of it.
typedef struct {
    int64_t updates;        // applied so far: Adam's t
    int64_t skipped;        // dropped because float16 overflowed
    double loss_scale;      // 1 unless the precision is float16
    int64_t clean_updates;  // since the scale last changed
    int64_t lagged_samples; // behind the gradient that waits under --gradient-lag; 0 if none waits
} cs_optimizer_progress;

typedef enum { CS_FLOAT32, CS_FLOAT16, CS_BFLOAT16, CS_DTYPE_AUTO } cs_dtype;
extern const char *const cs_dtype_names[];

// Sums, so that those of several passes or ranks can be added. A split sample counts in `loss_sum` and
// `samples` on its first band only, and in `confusion` with each band's own rows.
typedef struct {
    double loss_sum; // of the samples' losses
    int64_t samples;
    int64_t confusion[CS_MAX_CLASSES][CS_MAX_CLASSES]; // [label][prediction]
} cs_score;

void cs_score_accumulate(cs_score *total, const cs_score *part);

#endif
