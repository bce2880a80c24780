// The forward and the backward walk through the graph.
#include "core/net/pixel_rule.h"
#include "cpu/host/parts.h"

#include <string.h>

void cs_host_load_input(const cs_host *host, int sample, cs_row_loader *load, const void *context) {
    const cs_tensor *tensor = &host->graph->tensors[host->graph->input];
    const cs_image image = cs_host_value(host, host->graph->input, sample);
#pragma omp parallel for schedule(dynamic, 16)
    for (int row = 0; row < image.rows; row++) {
        int own_row = tensor->first_row + row - tensor->first_own_row;
        float *pixels = cs_pixel(&image, row, 0);
        memset(pixels, 0, (size_t)image.width * image.stride * sizeof *pixels);
        if (own_row >= 0 && own_row < tensor->own_rows)
            load(context, own_row, &image, pixels);
    }
}

static void load_fields(const void *context, int own_row, const cs_image *image, float *pixels) {
    const cs_planes *fields = context;
    for (int c = 0; c < image->channels; c++) {
        const float *from = cs_planes_row(fields, c, own_row);
        for (int column = 0; column < image->width; column++)
            pixels[(size_t)column * image->stride + c] = from[column];
    }
}

static void load_labels(cs_host *host, const uint8_t *labels, int sample) {
    const cs_tensor *tensor = &host->graph->tensors[host->graph->logits];
    size_t width = tensor->width;
    uint8_t *stored = host->labels + sample * (tensor->rows * width);
    memset(stored, CS_UNLABELLED, tensor->rows * width);
    if (labels)
        memcpy(stored + (tensor->first_own_row - tensor->first_row) * width, labels,
               tensor->own_rows * width);
}

static void run_primitives(cs_host *host, const cs_op *op, bool backward) {
    for (int i = op->first_primitive; i < op->first_primitive + op->primitives; i++)
        if (host->graph->primitives[i].backward == backward)
            cs_host_run_primitive(host, &host->graph->primitives[i]);
}

static void poison_outputs(const cs_host *host, const cs_op *op) {
    for (int i = op->inputs; i < op->inputs + op->outputs; i++)
        cs_host_poison(host, host->values[op->stack[i]], op->stack[i]);
}

static void finish_layer(cs_host *host, const cs_op *op, int index) {
    const int output = host->graph->layers[index].output;
    if (host->graph->tensors[output].activated && !cs_host_fuses_activation(host, op, index) &&
        !cs_host_maps_activation(host, index))
        host->kernels->activate(host, index);
    if (output != host->graph->logits)
        cs_host_round(host, host->values[output], output);
}

static void normalise(cs_host *host, int first, int count) {
    for (int index = first; index < first + count; index++)
        cs_host_round(host, host->sums[index], host->graph->layers[index].output);
    cs_host_make_map(host, first, count);
    cs_host_apply_map(host, first, count);
}

static bool forward_layers(cs_host *host, const cs_op *op, cs_error *error) {
    poison_outputs(host, op);
    for (int j = 0; j < op->layers; j++) {
        const int index = op->first_layer + j;
        const bool folds = cs_host_folds(host, op, index);
        if (folds)
            cs_host_make_map(host, index, 1);
        if (!host->kernels->forward(host, op, j, error))
            return false;
        if (cs_has_map(&host->graph->layers[index]) && !folds)
            normalise(host, index, 1);
        finish_layer(host, op, index);
    }
    return true;
}

static void forward_normalisation(cs_host *host, const cs_op *op) {
    poison_outputs(host, op);
    normalise(host, op->first_layer, op->layers);
    for (int j = 0; j < op->layers; j++)
        finish_layer(host, op, op->first_layer + j);
}

static bool forward_op(cs_host *host, const cs_op *op, cs_error *error) {
    switch (op->kind) {
    case CS_OP_CONVOLUTION:
    case CS_OP_TRANSPOSED:
        return forward_layers(host, op, error);
    case CS_OP_NORMALISATION:
        forward_normalisation(host, op);
        return true;
    case CS_OP_PRIMITIVES:
        cs_host_await_halo(host);
        run_primitives(host, op, false);
        return true;
    case CS_OP_HALO:
        cs_host_halo(host, op);
        return true;
    }
    return cs_fail(error, "%s: this back end lacks the operation", op->name);
}

static void score_sample(cs_host *host, int sample) {
    const cs_backend_settings *settings = &host->backend.settings;
    cs_loss_sums sums = {0};
    host->kernels->measure(host, sample, &sums);
    if (host->graph->parts > 1)
        cs_allreduce(&sums, sizeof sums / sizeof(double), MPI_DOUBLE, MPI_SUM, settings->band_comm);
    double loss = cs_loss_finish(&settings->loss, &sums, host->graph->classes, host->progress.loss_scale,
                                 &host->slopes[sample]);
    if (host->graph->part == 0) {
        host->score.loss_sum += loss;
        host->score.samples++;
    }
}

bool cs_host_run_network(cs_host *host, cs_error *error) {
    const cs_graph *graph = host->graph;
    cs_host_round(host, host->values[graph->input], graph->input);
    for (int i = 0; i < graph->op_count; i++)
        if (!forward_op(host, &graph->ops[i], error))
            return false;
    return true;
}

bool cs_host_forward(cs_backend *self, const cs_input *samples, int count, cs_mode mode, cs_error *error) {
    cs_host *host = (cs_host *)self;
    const cs_tensor *input = &host->graph->tensors[host->graph->input];
    if (count < 1 || count > self->pass_samples || (mode == CS_TRAIN && !self->settings.training))
        return cs_fail(error, "internal: the back end was not planned for this pass of %d samples", count);
    host->samples = count;
    host->mode = mode;
    for (int sample = 0; sample < count; sample++) {
        const cs_planes fields = {(float *)samples[sample].fields, input->channels, 0, input->own_rows,
                                  input->width};
        cs_host_load_input(host, sample, load_fields, &fields);
        load_labels(host, samples[sample].labels, sample);
        host->dropout_keys[sample] = samples[sample].dropout_key;
    }
    if (!cs_host_run_network(host, error))
        return false;
    for (int sample = 0; sample < count; sample++)
        if (samples[sample].labels)
            score_sample(host, sample);
    return true;
}

static void pass_gradient_on(cs_host *host, int from, int to) {
    cs_operand gradient = {CS_GRADIENT, from, 0};
    if (host->gradients[to])
        cs_host_run_primitive(
            host,
            &(cs_primitive){CS_COPY_CHANNELS, true, {CS_GRADIENT, to, 0}, &gradient, .operand_count = 1});
}

static void backward_normalisation(cs_host *host, const cs_op *op) {
    const int *outputs = op->stack + op->inputs;
    for (int j = 0; j < op->layers; j++)
        cs_host_begin_gradient(host, outputs[j]);
    const bool rounds = host->backend.settings.dtype != CS_FLOAT32;
    cs_host_map_backward(host, op->first_layer, op->layers, rounds ? NULL : op->stack);
    for (int j = 0; rounds && j < op->layers; j++) {
        cs_host_round(host, host->gradients[outputs[j]], outputs[j]);
        pass_gradient_on(host, outputs[j], op->stack[j]);
    }
}

static bool backward_op(cs_host *host, const cs_op *op, cs_error *error) {
    for (int i = 0; i < op->inputs + op->outputs; i++)
        if (!host->gradient_begun[op->stack[i]])
            cs_host_poison(host, host->gradients[op->stack[i]], op->stack[i]);
    if (op->kind == CS_OP_HALO)
        cs_host_halo_backward(host);
    if (op > host->graph->ops && op[-1].kind == CS_OP_HALO)
        cs_host_expect_halo_backward(host, &op[-1]);
    if (op->kind == CS_OP_PRIMITIVES && host->gradients[op->stack[op->inputs]]) {
        cs_host_round(host, host->gradients[op->stack[op->inputs]], op->stack[op->inputs]);
        run_primitives(host, op, true);
    }
    if (op->kind == CS_OP_NORMALISATION) {
        backward_normalisation(host, op);
        return true;
    }
    for (int j = op->layers - 1; j >= 0; j--) {
        int index = op->first_layer + j;
        const cs_layer *layer = &host->graph->layers[index];
        cs_host_begin_gradient(host, layer->output);
        if (layer->gamma != CS_NONE)
            cs_host_map_backward(host, index, 1, NULL);
        cs_host_round(host, host->gradients[layer->output], layer->output);
        if (layer->gamma == CS_NONE && layer->bias != CS_NONE)
            cs_host_add_bias_gradient(host, index);
        if (!host->kernels->backward(host, op, j, error))
            return false;
    }
    return true;
}

bool cs_host_backward(cs_backend *self, bool last_pass, cs_error *error) {
    cs_host *host = (cs_host *)self;
    const cs_graph *graph = host->graph;
    if (host->mode != CS_TRAIN)
        return cs_fail(error, "internal: a backward pass without a training pass before it");
    memset(host->gradient_begun, 0, graph->tensor_count * sizeof(bool));
    for (int sample = 0; sample < host->samples; sample++)
        host->kernels->loss_gradient(host, sample, &host->slopes[sample]);
    host->gradient_begun[graph->logits] = true;
    for (int i = graph->op_count - 1; i >= 0; i--) {
        if (!backward_op(host, &graph->ops[i], error))
            return false;
        if (last_pass)
            cs_exchange_offer(host->exchange, graph->ops[i].gradient_end);
    }
    return true;
}
