// What host code and kernels share: the list of kernels, and the arguments of each. Every pointer here is a
// device address. A kernel also gets the type that tensors and packed filters are stored in.
#ifndef CS_GPU_KERNELS_ARGUMENTS_H
#define CS_GPU_KERNELS_ARGUMENTS_H

#include "core/net/graph.h"
#include "core/net/loss_rule.h"
#include "core/net/pixel_rule.h"
#include "core/net/update_rule.h"

// X(kernel, family): it takes a cs_FAMILY_arguments.
#define CS_KERNELS(X)                                                                                        \
    X(copy, move)                 /* moves a tensor unchanged; with no sources, clears it */                 \
    X(ingest, move)               /* the uploaded fields become the input tensor */                          \
    X(activate, move)             /* scale and shift, ReLU, dropout */                                       \
    X(deactivate, move)           /* their gradient, and its sum for the bias */                             \
    X(filter_activate, filtering) /* the same two, with small convolutions among their sources */            \
    X(filter_deactivate, filtering)                                                                          \
    X(measure, move)             /* sums a tensor and its square, for batch normalisation */                 \
    X(correlate, move)           /* deactivate, with the sum of gradient x raw too */                        \
    X(denormalise, move)         /* batch normalisation's gradient */                                        \
    X(total, total)              /* adds up the blocks' partial sums */                                      \
    X(statistics, norm)          /* batch normalisation's scale and shift */                                 \
    X(statistics_gradient, norm) /* what denormalise needs; gamma's and beta's gradients */                  \
    X(pointwise, primitive)      /* these seven are the graph's primitives */                                \
    X(sum_pixels, primitive)                                                                                 \
    X(sum_channels, primitive)                                                                               \
    X(copy_channels, primitive)                                                                              \
    X(resample, primitive)                                                                                   \
    X(maximum, primitive)                                                                                    \
    X(maximum_gradient, primitive)                                                                           \
    X(store_sums, primitive) /* the totals of sum_pixels become a global tensor */                           \
    X(score, loss)           /* softmax, the loss's sums and the confusion matrix */                         \
    X(finish_loss, loss)                                                                                     \
    X(loss_gradient, loss)                                                                                   \
    X(export_logits, loss)                                                                                   \
    X(export_classes, loss)                                                                                  \
    X(regrid, regrid)                                                                                        \
    X(load_tile, tile) /* a tile of physical values, normalised, takes the place of an upload */             \
    X(add_tile, tile)  /* its softmax is added to the sums */                                                \
    X(choose, choice)                                                                                        \
    X(pack, filter)    /* parameters to cuDNN's filters */                                                   \
    X(collect, filter) /* cuDNN's filter gradients to the gradient */                                        \
    X(norms, update)                                                                                         \
    X(admit, update)   /* skips an overflowing step; moves the loss scale */                                 \
    X(prepare, update) /* clipping, decay and LARC for each parameter */                                     \
    X(advance, update)                                                                                       \
    X(hand_over, update) /* the gradient becomes the lagged one */

#define CS_KERNEL_ENUMERATOR(kernel, family) CS_KERNEL_##kernel,
typedef enum { CS_KERNELS(CS_KERNEL_ENUMERATOR) CS_KERNEL_COUNT } cs_kernel;

enum {
    CS_THREADS = 256,   // in every block
    CS_LANES = 8,       // channels are padded to a multiple of this, with zeros
    CS_MOVE_PIXELS = 4, // that a thread moves at once
    CS_CHUNK = 8192,    // parameters that a block updates
    CS_LOSS_SUMS = sizeof(cs_loss_sums) / sizeof(double),
};

CS_INLINE int cs_padded(int channels) {
    return CS_ROUND_UP(channels, CS_LANES);
}

CS_INLINE size_t cs_value_bytes(cs_dtype dtype) {
    return dtype == CS_FLOAT32 ? 4 : 2;
}

// What changes from pass to pass, and so cannot be an argument in a CUDA graph.
typedef struct {
    int samples;  // those beyond it are computed from zeros and count for nothing
    int labelled; // 0 skips the loss
    uint64_t dropout_keys[];
} cs_pass;

// Where a tensor lies in a packed NHWC array that may hold other tensors beside it. Rows are those of the
// whole sample. Outside its rows a source gives 0 and a target takes nothing.
typedef struct __attribute__((aligned(16))) {
    void *data;                  // the tensor's first channel
    int rows, columns, channels; // of the array
    int first_row;               // the row that the array starts with, at its own resolution
    int begin_row, end_row;      // the tensor's rows that it holds
    int halved;                  // 1 if it holds only even rows and columns
    // Column s of the array stands for the tensor's column s - shift, modulo the width if it wraps. If not,
    // spare columns are written as 0 and never read. The tensor's columns that it lacks are like its rows.
    int shift, wraps;
} cs_view;

typedef struct {
    const cs_view *sources, *targets;
    int source_count, target_count;
    int samples, first_row, rows, width, channels; // what is moved
    int begin_own_row, end_own_row;
    const cs_pass *pass;
    const float *fields;                // ingest: (samples, channels, own rows, width)
    const float *scale, *shift, *slope; // by channel, or NULL
    int rectify, stream;
    uint32_t drop_threshold; // 0 without dropout
    float keep_scale;
    uint8_t *open;        // (samples, rows, width, vectors): a bit for each output that is not 0; or NULL
    cs_view raw;          // what batch normalisation was given
    double *partial_sums; // (blocks, cs_move_sums, channels)
} cs_move_arguments;

CS_INLINE size_t cs_open_bytes(const cs_move_arguments *move) {
    return (size_t)move->samples * move->rows * move->width * CS_CEIL_DIV(move->channels, CS_LANES);
}

CS_INLINE int cs_move_sums(cs_kernel kernel) {
    return kernel == CS_KERNEL_measure || kernel == CS_KERNEL_correlate ? 2 : kernel == CS_KERNEL_deactivate;
}

// A block's threads stand as `columns` pixels of `vectors` x CS_LANES channels. The channels are cut into
// `slices` (block.y), and the rows into `stretches`, which the blocks share out (block.x).
typedef struct {
    int vectors, columns, slices, stretches_a_row, stretches;
} cs_move_tiling;

CS_INLINE cs_move_tiling cs_move_tile(const cs_move_arguments *move) {
    int all_vectors = CS_CEIL_DIV(move->channels, CS_LANES);
    cs_move_tiling tiling;
    tiling.slices = CS_CEIL_DIV(all_vectors, CS_THREADS / CS_LANES);
    tiling.vectors = CS_CEIL_DIV(all_vectors, tiling.slices);
    tiling.columns = CS_THREADS / tiling.vectors;
    tiling.stretches_a_row = CS_CEIL_DIV(move->width, tiling.columns * CS_MOVE_PIXELS);
    tiling.stretches = move->samples * move->rows * tiling.stretches_a_row;
    return tiling;
}

// A term of a move that is a convolution, with a centred filter, of the first `depth` channels of a view.
typedef struct {
    cs_view view;
    const void *filter;       // (k, tap, c). The view's channels are c, or in a gradient k.
    int k_step, tap_step;     // in values
    int depth, kernel, wraps; // `depth` is padded
} cs_filtered_source;

// A block takes one tile of pixels and channels; block.x counts the channels fastest. Its partial sums are by
// tile.
typedef struct {
    cs_move_arguments move;
    const cs_filtered_source *sources;
    int source_count;
} cs_filtering_arguments;

enum { CS_TILE_ROWS = 8, CS_TILE_COLUMNS = 32, CS_TILE_CHANNELS = 16, CS_LARGEST_OWN_KERNEL = 3 };

CS_INLINE int cs_filtering_tiles(const cs_move_arguments *move) {
    return move->samples * CS_CEIL_DIV(move->rows, CS_TILE_ROWS) * CS_CEIL_DIV(move->width, CS_TILE_COLUMNS);
}

// Sums are taken in two fixed stages, never by atomics, so their bits repeat.
typedef struct {
    const double *partial_sums; // (blocks, values)
    int blocks, values;
    double *totals;  // overwritten, or NULL
    float *gradient; // added to, or NULL
} cs_total_job;

// block.x is the job, and block.y a group of CS_LANES values.
typedef struct {
    const cs_total_job *jobs;
} cs_total_arguments;

// One thread a channel.
typedef struct {
    int channels;
    double pixels; // of a whole sample
    double epsilon, momentum;
    const cs_pass *pass;
    const double *totals;             // (2, channels) over all bands; NULL takes the running statistics
    const float *bias, *gamma, *beta; // there may be no bias
    float *running_mean, *running_variance;
    float *scale, *shift, *slope;
    double *moments;                       // (2, channels): the mean and 1 / deviation, kept for backward
    float *gamma_gradient, *beta_gradient; // NULL on all bands but the first
} cs_norm_arguments;

// An operand of a primitive: the sum of some views, or else a parameter, or else a constant.
typedef struct {
    const cs_view *views;
    const float *parameter;
    float constant;
    int view_count, channels, width, global;
} cs_operand_source;

typedef struct {
    // The result, whose own rows are computed. For sum_pixels, the own rows of one sample of the operands.
    cs_move_arguments move;
    const cs_operand_source *operands;
    int operand_count;
    cs_function function;
    int channels; // before they are summed
    int first_channel;
    cs_tap_table taps[CS_AXES], windows[CS_AXES];
    int summed_samples;   // sum_pixels: the partial sums are (blocks, samples, channels)
    const double *totals; // store_sums: (samples, channels)
} cs_primitive_arguments;

// block.y is the sample.
typedef struct {
    const cs_pass *pass;
    const void *logits; // (samples, stored pixels, padded classes)
    void *gradient;     // the same
    const uint8_t *labels;
    float *planes; // of `sample`: its logits (classes, own pixels), or a byte a pixel for export_classes
    size_t stored_pixels, first_own_pixel, own_pixels;
    int samples, sample, classes, first_band;
    cs_loss loss;
    double *partial_sums; // (blocks, samples, CS_LOSS_SUMS)
    const cs_loss_sums *sums;
    cs_loss_slopes *slopes;
    const cs_optimizer_progress *progress;
    cs_score *score;
} cs_loss_arguments;

typedef cs_regrid_job cs_regrid_arguments;

typedef struct {
    cs_tile_job job;
    cs_pass *pass;
    float *input;             // (channels, own rows, width)
    cs_loss_arguments output; // for its logits
} cs_tile_arguments;

typedef struct {
    cs_planes sums;
    uint8_t *mask;
} cs_choice_arguments;

typedef struct {
    size_t count;
    const int32_t *position; // of each parameter in `packed`, or CS_NONE if it is not in a filter
    float *flat;
    void *packed;
} cs_filter_arguments;

typedef struct {
    size_t offset;
    int count, parameter;
} cs_chunk;

typedef struct {
    int first_chunk, chunks, is_filter, frozen;
} cs_chunked_parameter;

typedef struct {
    float rate, average_share; // these and `samples` come from the host
    int32_t samples;
    int admitted, applies;
    double divisor, unscale;
} cs_update_state;

// block.x is a chunk; for `prepare`, a parameter.
typedef struct {
    cs_optimizer optimizer;
    int lag, trust_stage; // LAMB's second stage scales the direction that the first left in the gradient
    int chunk_count;
    const cs_chunk *chunks;
    const cs_chunked_parameter *chunked;
    cs_parameter_sums *sums;  // by chunk
    cs_parameter_step *steps; // by parameter
    cs_update_state *state;
    cs_optimizer_progress *progress;
    float *gradient, *lagged, *parameters, *first_moment, *second_moment;
    float *average; // NULL without one, and in a stage that is not the last
    const int32_t *position;
    void *filters;
} cs_update_arguments;

typedef struct {
    cs_kernel kernel;
    int blocks_x, blocks_y;
    union {
        cs_move_arguments move;
        cs_filtering_arguments filtering;
        cs_total_arguments total;
        cs_norm_arguments norm;
        cs_primitive_arguments primitive;
        cs_loss_arguments loss;
        cs_regrid_arguments regrid;
        cs_tile_arguments tile;
        cs_choice_arguments choice;
        cs_filter_arguments filter;
        cs_update_arguments update;
    } arguments;
} cs_launch;

#endif
