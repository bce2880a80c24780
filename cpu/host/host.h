// What the back ends that compute in host memory share: buffers, the walk through the graph, batch
// normalisation, halos and the optimiser. They differ in their cs_host_kernels.
//
// A tensor is stored as (sample, row, column, channel), its channels padded with zeros to a multiple of
// CS_PLANE. Its gradient is kept as that of the value before ReLU and dropout: whoever adds to it
// multiplies by cs_host_gate where the value is positive, and adds nothing elsewhere.
#ifndef CS_CPU_HOST_HOST_H
#define CS_CPU_HOST_HOST_H

#include "core/net/backend.h"
#include "core/net/dropout.h"
#include "core/net/exchange.h"
#include "core/net/loss_rule.h"

enum {
    CS_PLANE = 16,      // channels in one cache line
    CS_NARROW = 4,      // floats of a narrow tensor's pixel
    CS_PIXEL_RUN = 128, // pixels that prediction takes at once, so that they stay in the first-level cache
};

typedef struct {
    float *data;
    int rows, width, channels;
    int stride; // floats from one pixel to the next
} cs_image;

// A row of a primitive's operand. With one channel, that stands for all.
typedef struct {
    const float *data;
    size_t pixel_step; // 0 where one pixel stands for all
    int channels;
} cs_operand_row;

// Batch normalisation and activation: z = (x - centre) scale + shift, times `slope` where that is not
// positive. Backward, x gets scale (dz - offset - (x - centre) tilt). All are by channel, aligned and padded
// with zeros.
typedef struct {
    float *centre, *scale, *shift, *slope, *offset, *tilt;
} cs_channel_map;

// Each works on the pixels of one row. `sums` are lists by padded channel, one after the other, and are added
// to.
typedef struct {
    // Of x, and if asked of its square.
    void (*sum)(const cs_image *x, bool squares, double *sums);
    void (*map)(const cs_channel_map *map, const cs_image *x, const cs_image *y);
    // Of dz, of dz (x - centre), and of the slope's gradient.
    void (*correlate)(const cs_channel_map *map, const cs_image *x, const cs_image *dy, double *sums);
    // `share` multiplies the offset and the tilt.
    void (*map_gradient)(const cs_channel_map *map, float share, const cs_image *x, const cs_image *dy,
                         const cs_image *dx);
    // result = terms, times `gate` where `values` are positive and 0 elsewhere, plus `earlier`. Both may be
    // NULL.
    void (*add_terms)(const float *terms, const float *values, float gate, const float *earlier, size_t count,
                      float *result);
} cs_row_kernels;

typedef struct cs_host cs_host;

typedef struct {
    // May be NULL. Fills in a graph that computes the same in fewer passes, and says whether it has.
    bool (*fuse)(const cs_graph *graph, const cs_backend_settings *settings, cs_graph *fused);
    // May be NULL. Whether `forward` can apply a cs_channel_map to what it writes.
    bool (*can_map)(const cs_host *host, const cs_op *op);

    // Sets the description, `rows` and kernel_state, and adds to host_bytes. Allocates nothing large.
    bool (*plan)(cs_host *host, cs_error *error);
    void (*allocate)(cs_host *host);
    void (*release)(cs_host *host);
    const char *(*algorithm)(const cs_host *host, const cs_op *op);

    // Called for layer 0, 1, ... of a convolution or transposed convolution. Completes that layer's
    // cs_host_sum with its bias; applies ReLU and dropout too if cs_host_fuses_activation, and its map if
    // cs_host_folds.
    bool (*forward)(cs_host *host, const cs_op *op, int layer, cs_error *error);
    // ReLU and dropout in place; `layer` counts in the graph.
    void (*activate)(cs_host *host, int layer);
    // Called for the layers in reverse. Must complete the previous layer's output gradient, and after
    // layer 0 have added all of the operation's filter and input gradients.
    bool (*backward)(cs_host *host, const cs_op *op, int layer, cs_error *error);

    // One row of the primitive's domain, counted in the whole sample, before any sum or dropout. It is laid
    // out as that tensor's rows are. Threads call this side by side.
    void (*compute_row)(const cs_host *host, const cs_primitive *primitive, int sample, int row,
                        float *values);

    // Adds one sample's labelled pixels to `sums` and to the score's confusion matrix.
    void (*measure)(cs_host *host, int sample, cs_loss_sums *sums);
    // Overwrites one sample's gradient of the logits.
    void (*loss_gradient)(cs_host *host, int sample, const cs_loss_slopes *slopes);
    // Of up to CS_PIXEL_RUN pixels of the logits, into one aligned row a class.
    void (*softmax)(const cs_host *host, const float *logits, int count,
                    float (*probabilities)[CS_PIXEL_RUN]);
} cs_host_kernels;

struct cs_host {
    cs_backend backend;
    const cs_graph *graph; // the back end's, or `fused`
    cs_graph fused;
    const cs_host_kernels *kernels;
    const cs_row_kernels *rows;
    const void *kernel_options; // as given to cs_host_create; only `plan` may read them
    void *kernel_state;

    float *slots[CS_SLOTS];
    float *filters; // the parameters that convolutions read: a rounded copy in 16-bit precisions
    cs_optimizer_progress progress;
    cs_exchange *exchange;
    struct cs_update_plan *update_plan;
    struct cs_halo_plan *halo_plan;

    char *arena;
    size_t arena_bytes;
    float **values, **gradients; // by tensor; a gradient that nobody needs is NULL
    float **sums;                // by layer: what the convolution writes
    bool *gradient_begun;        // by tensor: false while its buffer holds leftovers
    double *channel_sums;        // room for three sums a channel and thread
    float *thread_rows;          // room for the longest row, for each thread
    size_t thread_row_floats;
    cs_channel_map *maps; // by layer, for the current pass
    bool poison;          // fills each buffer with NaN as its life begins

    // The current pass.
    int samples;
    cs_mode mode;
    uint64_t *dropout_keys;
    uint8_t *labels; // (sample, stored row, column); other bands' rows are unlabelled
    cs_loss_slopes *slopes;
    cs_score score, closed_score;
    bool score_closed;
};

// CLIMSEG_POISON_BUFFERS=1 in the environment turns `poison` on.
cs_backend *cs_host_create(const cs_graph *graph, const cs_backend_settings *settings,
                           const cs_host_kernels *kernels, const void *kernel_options, cs_error *error);

static inline size_t cs_image_floats(const cs_image *image) {
    return (size_t)image->rows * image->width * image->stride;
}

static inline float *cs_pixel(const cs_image *image, int row, int column) {
    return image->data + ((size_t)row * image->width + column) * image->stride;
}

static inline size_t cs_padded_channels(const cs_image *image) {
    return CS_ROUND_UP((size_t)image->channels, CS_PLANE);
}

// The tensor whose buffer it lies in.
static inline int cs_host_owner(const cs_host *host, int tensor) {
    return host->graph->tensors[tensor].borrows ? host->graph->tensors[tensor].whole : tensor;
}

static inline cs_image cs_host_shape(const cs_host *host, int tensor) {
    const cs_tensor *shape = &host->graph->tensors[tensor];
    return (cs_image){NULL, shape->rows, shape->width, shape->channels,
                      CS_ROUND_UP(host->graph->tensors[cs_host_owner(host, tensor)].channels,
                                  shape->narrow ? CS_NARROW : CS_PLANE)};
}

// One sample's part of a buffer that has the shape of `tensor`.
static inline cs_image cs_host_image(const cs_host *host, float *buffer, int tensor, int sample) {
    cs_image image = cs_host_shape(host, tensor);
    image.data = buffer + sample * cs_image_floats(&image);
    return image;
}

static inline cs_image cs_host_value(const cs_host *host, int tensor, int sample) {
    return cs_host_image(host, host->values[tensor], tensor, sample);
}

static inline cs_image cs_host_gradient(const cs_host *host, int tensor, int sample) {
    return cs_host_image(host, host->gradients[tensor], tensor, sample);
}

// The rows that a forward pass must write. Whoever reads a margin has a halo fill it first, but a backward
// pass multiplies it by zeros, so there it must not hold leftovers.
static inline cs_row_range cs_host_rows_needed(const cs_host *host, int tensor) {
    const cs_tensor *band = &host->graph->tensors[tensor];
    return host->backend.settings.training
               ? (cs_row_range){band->first_row, band->first_row + band->rows}
               : (cs_row_range){band->first_own_row, band->first_own_row + band->own_rows};
}

static inline bool cs_has_map(const cs_layer *layer) {
    return layer->gamma != CS_NONE || layer->slope != CS_NONE;
}

// Whether the convolution applies the layer's map as it writes. Only training needs the sum itself.
static inline bool cs_host_folds(const cs_host *host, const cs_op *op, int layer) {
    return host->mode == CS_EVALUATE && host->backend.settings.dtype == CS_FLOAT32 &&
           cs_has_map(&host->graph->layers[layer]) && host->kernels->can_map &&
           host->kernels->can_map(host, op);
}

// The layer's output itself, unless batch normalisation must keep it for the backward pass.
static inline cs_image cs_host_sum(const cs_host *host, int layer, int sample) {
    const int output = host->graph->layers[layer].output;
    if (host->sums[layer] == host->values[output])
        return cs_host_value(host, output, sample);
    cs_image image = cs_host_shape(host, output);
    image.stride = (int)cs_padded_channels(&image);
    image.data = host->sums[layer] + sample * cs_image_floats(&image);
    return image;
}

// Where a convolution writes.
static inline cs_image cs_host_result(const cs_host *host, const cs_op *op, int layer, int sample) {
    return cs_host_folds(host, op, layer) ? cs_host_value(host, host->graph->layers[layer].output, sample)
                                          : cs_host_sum(host, layer, sample);
}

static inline const uint8_t *cs_host_labels(const cs_host *host, int sample) {
    const cs_tensor *logits = &host->graph->tensors[host->graph->logits];
    return host->labels + (size_t)sample * logits->rows * logits->width;
}

static inline float *cs_host_parameter(const cs_host *host, cs_slot slot, int parameter) {
    return host->slots[slot] + host->graph->parameters[parameter].offset;
}

// Where one sweep gives a layer's whole sum.
static inline bool cs_host_fuses_activation(const cs_host *host, const cs_op *op, int layer) {
    const cs_layer *unit = &host->graph->layers[layer];
    return host->graph->tensors[unit->output].activated && !cs_has_map(unit) &&
           op->kind == CS_OP_CONVOLUTION && op->groups == 1;
}

static inline double cs_host_dropout(const cs_host *host, int tensor) {
    return host->mode == CS_TRAIN ? host->graph->tensors[tensor].dropout : 0;
}

static inline uint64_t cs_host_dropout_key(const cs_host *host, int tensor, int sample) {
    return cs_dropout_layer_key(host->dropout_keys[sample], host->graph->tensors[tensor].stream);
}

// What dropout multiplies kept values by.
static inline float cs_host_gate(const cs_host *host, int tensor) {
    return (float)(1 / (1 - cs_host_dropout(host, tensor)));
}

// `row` counts in the whole sample, and must be stored.
cs_operand_row cs_host_operand_row(const cs_host *host, const cs_operand *operand, int sample, int row);
float *cs_host_thread_row(const cs_host *host);
// Gates `terms`, and adds them to a row of a gradient, or overwrites it if it is not yet begun.
void cs_host_add_gradient_row(const cs_host *host, int tensor, int sample, int row, const float *terms);

// Makes a tensor's gradient ready to be added to, by zeroing it if nothing has been yet.
void cs_host_begin_gradient(cs_host *host, int tensor);

// Other bands' rows may still be on their way when `forward` is called: it must await them before it reads
// any, and before it returns. `backward` may send their gradients back as soon as it has completed them.
// Both do nothing where there is nothing to do.
void cs_host_await_halo(cs_host *host);
void cs_host_return_halo(cs_host *host);

#endif
