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

typedef struct cs_host cs_host;

typedef struct {
    // Sets the description and kernel_state, and adds to host_bytes. Allocates nothing large.
    bool (*plan)(cs_host *host, cs_error *error);
    void (*allocate)(cs_host *host);
    void (*release)(cs_host *host);
    const char *(*algorithm)(const cs_host *host, const cs_op *op);

    // Called for layer 0, 1, ... of a convolution or transposed convolution. Completes that layer's
    // cs_host_sum with its bias; applies ReLU and dropout too if cs_host_fuses_activation.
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
    // Of up to CS_PIXEL_RUN pixels whose logits are CS_PLANE floats apart, into one aligned row a class.
    void (*softmax)(const cs_host *host, const float *logits, int count,
                    float (*probabilities)[CS_PIXEL_RUN]);
} cs_host_kernels;

struct cs_host {
    cs_backend backend;
    const cs_graph *graph;
    const cs_host_kernels *kernels;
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
    double *channel_sums;        // room for two sums a channel and thread
    float *thread_rows;          // room for the longest row, for each thread
    size_t thread_row_floats;
    float **batch_statistics; // by layer: the pass's means, then its 1 / deviations
    bool poison;              // fills each buffer with NaN as its life begins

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

static inline cs_image cs_host_shape(const cs_host *host, int tensor) {
    const cs_tensor *shape = &host->graph->tensors[tensor];
    return (cs_image){NULL, shape->rows, shape->width, shape->channels,
                      CS_ROUND_UP(shape->channels, CS_PLANE)};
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

// The layer's output itself, unless batch normalisation must keep it for the backward pass.
static inline cs_image cs_host_sum(const cs_host *host, int layer, int sample) {
    return cs_host_image(host, host->sums[layer], host->graph->layers[layer].output, sample);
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
    return host->graph->tensors[unit->output].activated && unit->gamma == CS_NONE &&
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
// Gates `terms`, in place, and adds them to a row of a gradient, or overwrites it if it is not yet begun.
void cs_host_add_gradient_row(const cs_host *host, int tensor, int sample, int row, float *terms);

// Makes a tensor's gradient ready to be added to, by zeroing it if nothing has been yet.
void cs_host_begin_gradient(cs_host *host, int tensor);

// Other bands' rows may still be on their way when `forward` is called: it must await them before it reads
// any, and before it returns. `backward` may send their gradients back as soon as it has completed them.
// Both do nothing where there is nothing to do.
void cs_host_await_halo(cs_host *host);
void cs_host_return_halo(cs_host *host);

#endif
