#include "cpu/reference/reference.h"

#include "core/base/memory.h"
#include "cpu/reference/channels.h"
#include "cpu/reference/primitives.h"

#include <stdlib.h>
#include <string.h>

// One input pixel and one output pixel of a layer, and the filter tap that joins them.
typedef struct {
    const cs_op *op;
    int layer; // counted in the operation
    int sample, tap;
    int in_row, in_column, out_row, out_column;
} connection;

typedef void visitor(cs_host *host, const connection *link);

static void for_each_connection(cs_host *host, const cs_op *op, int layer, visitor *visit) {
    const cs_graph *graph = host->graph;
    const bool transposed = op->kind == CS_OP_TRANSPOSED;
    // The filter is laid on each pixel of `anchor`, and reaches into `reached`.
    const cs_tensor *input = &graph->tensors[op->stack[0]], *output = &graph->tensors[op->stack[op->inputs]];
    const cs_tensor *anchor = transposed ? input : output, *reached = transposed ? output : input;
    const cs_axis *down = &op->axes[CS_ROWS], *along = &op->axes[CS_COLUMNS];
    const cs_row_range anchors = cs_rows_within(anchor, &(cs_axis){.wraps = !transposed}),
                       within = cs_rows_within(reached, down);

    for (int sample = 0; sample < host->samples; sample++)
        for (int r = anchors.first; r < anchors.end; r++)
            for (int c = 0; c < anchor->width; c++)
                for (int tap = 0; tap < cs_op_taps(op); tap++) {
                    int row = r * down->stride - down->before + tap / along->kernel * down->dilation;
                    int column = c * along->stride - along->before + tap % along->kernel * along->dilation;
                    if (along->wraps)
                        column = cs_wrap(column, reached->width);
                    if (row < within.first || row >= within.end || column < 0 || column >= reached->width)
                        continue;
                    const int near = r - anchor->first_row, far = row - reached->first_row;
                    visit(host, transposed ? &(connection){op, layer, sample, tap, near, c, far, column}
                                           : &(connection){op, layer, sample, tap, far, column, near, c});
                }
}

static bool share_a_group(const cs_layer *layer, const connection *link, int out, int in) {
    const int groups = link->op->groups;
    return groups == 1 || out / (layer->out_channels / groups) == in / (layer->in_channels / groups);
}

// The place of a weight in its filter.
static size_t weight_index(const cs_layer *layer, const connection *link, int out, int in) {
    const int groups = link->op->groups,
              depth = groups == 1 ? layer->in_channels : layer->in_channels / groups;
    size_t pair = link->op->kind == CS_OP_TRANSPOSED ? (size_t)in * layer->out_channels + out
                                                     : (size_t)out * depth + (groups == 1 ? in : in % depth);
    return pair * cs_op_taps(link->op) + link->tap;
}

static void convolve_connection(cs_host *host, const connection *link) {
    const int index = link->op->first_layer + link->layer;
    const cs_layer *layer = &host->graph->layers[index];
    const float *filter = host->filters + host->graph->parameters[layer->weight].offset;
    cs_image output = cs_host_sum(host, index, link->sample);
    float *y = cs_pixel(&output, link->out_row, link->out_column);
    for (int out = 0; out < layer->out_channels; out++) {
        double sum = y[out];
        for (int entry = 0, in = 0; entry < link->op->inputs + link->layer; entry++) {
            cs_image input = cs_host_value(host, link->op->stack[entry], link->sample);
            const float *x = cs_pixel(&input, link->in_row, link->in_column);
            for (int c = 0; c < input.channels; c++, in++)
                if (share_a_group(layer, link, out, in))
                    sum += (double)x[c] * filter[weight_index(layer, link, out, in)];
        }
        y[out] = (float)sum;
    }
}

static void activate(cs_host *host, int layer) {
    const int tensor = host->graph->layers[layer].output;
    const uint32_t threshold = cs_dropout_threshold(cs_host_dropout(host, tensor));
    for (int sample = 0; sample < host->samples; sample++) {
        cs_image image = cs_host_value(host, tensor, sample);
        uint64_t key = cs_host_dropout_key(host, tensor, sample);
        for (int row = 0; row < image.rows; row++)
            for (int column = 0; column < image.width; column++) {
                uint32_t pixel =
                    (uint32_t)(host->graph->tensors[tensor].first_row + row) * image.width + column;
                uint32_t bits = cs_dropout_pixel_bits(key, pixel);
                float *y = cs_pixel(&image, row, column);
                for (int c = 0; c < image.channels; c++)
                    y[c] = y[c] <= 0 || !cs_dropout_keeps(bits, c, threshold)
                               ? 0
                               : y[c] * cs_host_gate(host, tensor);
            }
    }
}

static bool forward(cs_host *host, const cs_op *op, int layer, cs_error *error) {
    (void)error;
    const int index = op->first_layer + layer;
    const int parameter = host->graph->layers[index].bias;
    const float *bias = parameter == CS_NONE ? NULL : cs_host_parameter(host, CS_SLOT_PARAMETERS, parameter);
    cs_image output = cs_host_sum(host, index, 0);
    cs_host_await_halo(host);
    for (size_t i = 0; i < host->samples * cs_image_floats(&output); i++)
        output.data[i] = bias && (int)(i % output.stride) < output.channels ? bias[i % output.stride] : 0;
    for_each_connection(host, op, layer, convolve_connection);
    if (cs_host_fuses_activation(host, op, index))
        activate(host, index);
    return true;
}

static void differentiate_connection(cs_host *host, const connection *link) {
    const cs_layer *layer = &host->graph->layers[link->op->first_layer + link->layer];
    const float *filter = host->filters + host->graph->parameters[layer->weight].offset;
    double *filter_gradient = host->kernel_state;
    cs_image output = cs_host_gradient(host, layer->output, link->sample);
    const float *dy = cs_pixel(&output, link->out_row, link->out_column);
    for (int entry = 0, in = 0; entry < link->op->inputs + link->layer; entry++) {
        const int tensor = link->op->stack[entry];
        cs_image input = cs_host_value(host, tensor, link->sample);
        const float *x = cs_pixel(&input, link->in_row, link->in_column);
        for (int c = 0; c < input.channels; c++, in++) {
            double sum = 0;
            for (int out = 0; out < layer->out_channels; out++) {
                if (!share_a_group(layer, link, out, in))
                    continue;
                size_t weight = weight_index(layer, link, out, in);
                filter_gradient[weight] += (double)x[c] * dy[out];
                sum += (double)filter[weight] * dy[out];
            }
            if (host->graph->tensors[tensor].activated)
                sum = x[c] > 0 ? sum * cs_host_gate(host, tensor) : 0;
            if (host->gradients[tensor])
                host->gradients[tensor][x + c - host->values[tensor]] += (float)sum;
        }
    }
}

static bool backward(cs_host *host, const cs_op *op, int layer, cs_error *error) {
    (void)error;
    const int weight = host->graph->layers[op->first_layer + layer].weight;
    const size_t count = host->graph->parameters[weight].count;
    double *filter_gradient = memset(host->kernel_state, 0, count * sizeof(double));
    for (int entry = 0; entry < op->inputs + layer; entry++)
        cs_host_begin_gradient(host, op->stack[entry]);
    for_each_connection(host, op, layer, differentiate_connection);
    for (size_t i = 0; i < count; i++)
        cs_host_parameter(host, CS_SLOT_GRADIENT, weight)[i] += (float)filter_gradient[i];
    return true;
}

static void measure(cs_host *host, int sample, cs_loss_sums *sums) {
    cs_image image = cs_host_value(host, host->graph->logits, sample);
    const uint8_t *labels = cs_host_labels(host, sample);
    for (size_t pixel = 0; pixel < (size_t)image.rows * image.width; pixel++) {
        const int label = labels[pixel];
        if (label >= image.channels)
            continue;
        const float *logits = image.data + pixel * image.stride;
        float p[CS_MAX_CLASSES], log_p = cs_softmax(logits, image.channels, label, p);
        host->score.confusion[label][cs_predicted_class(logits, image.channels)]++;
        sums->labelled++;
        sums->pixel_loss += cs_pixel_loss(&host->backend.settings.loss, label, p[label], log_p);
        sums->both[label] += p[label];
        for (int c = 0; c < image.channels; c++)
            sums->total[c] += (double)p[c] + (c == label);
    }
}

static void loss_gradient(cs_host *host, int sample, const cs_loss_slopes *slopes) {
    cs_image image = cs_host_value(host, host->graph->logits, sample);
    float *gradient = cs_host_gradient(host, host->graph->logits, sample).data;
    const uint8_t *labels = cs_host_labels(host, sample);
    memset(gradient, 0, cs_image_floats(&image) * sizeof *gradient);
    for (size_t pixel = 0; pixel < (size_t)image.rows * image.width; pixel++) {
        const int label = labels[pixel];
        if (label >= image.channels)
            continue;
        float p[CS_MAX_CLASSES],
            log_p = cs_softmax(image.data + pixel * image.stride, image.channels, label, p);
        cs_pixel_gradient(&host->backend.settings.loss, slopes, image.channels, label, p, log_p,
                          gradient + pixel * image.stride);
    }
}

static void softmax(const cs_host *host, const float *logits, int count,
                    float (*probabilities)[CS_PIXEL_RUN]) {
    const int classes = host->graph->classes;
    for (int pixel = 0; pixel < count; pixel++) {
        float p[CS_MAX_CLASSES];
        cs_softmax(logits + pixel * CS_PLANE, classes, 0, p);
        for (int c = 0; c < classes; c++)
            probabilities[c][pixel] = p[c];
    }
}

// A filter's gradient is summed in doubles.
static size_t scratch_bytes(const cs_host *host) {
    size_t largest = 0;
    for (int i = 0; host->backend.settings.training && i < host->graph->parameter_count; i++)
        largest = CS_MAX(largest, host->graph->parameters[i].count);
    return largest * sizeof(double);
}

static bool plan(cs_host *host, cs_error *error) {
    (void)error;
    host->rows = &cs_reference_rows;
    host->backend.settings.kind = CS_BACKEND_REFERENCE;
    host->backend.host_bytes += scratch_bytes(host);
    snprintf(host->backend.description, sizeof host->backend.description, "reference (plain loops)");
    return true;
}

static void allocate(cs_host *host) {
    host->kernel_state = cs_alloc(scratch_bytes(host), 1);
}

static void release(cs_host *host) {
    free(host->kernel_state);
}

static const char *algorithm(const cs_host *host, const cs_op *op) {
    (void)host;
    return op->kind == CS_OP_TRANSPOSED ? "plain transposed convolution" : "plain convolution";
}

cs_backend *cs_reference_backend_create(const cs_graph *graph, const cs_backend_settings *settings,
                                        cs_error *error) {
    static const cs_host_kernels kernels = {NULL,      NULL,          plan,     allocate, release,
                                            algorithm, forward,       activate, backward, cs_reference_row,
                                            measure,   loss_gradient, softmax};
    return cs_host_create(graph, settings, &kernels, NULL, error);
}
