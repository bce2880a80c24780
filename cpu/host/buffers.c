// Where the tensors and their gradients live: one arena, shared out by lifetime.
#include "core/base/memory.h"
#include "core/net/arena.h"
#include "core/net/precision.h"
#include "cpu/host/parts.h"

#include <omp.h>
#include <stdlib.h>

// Tensors are read side by side, and their sizes are often powers of two: keep them in different cache sets.
enum { ALIGNMENT = 64, STAGGER = 17 * 64 };

static size_t floats_of(const cs_host *host, int tensor, int samples) {
    cs_image image = cs_host_shape(host, tensor);
    return samples * cs_image_floats(&image);
}

static void use_at(const cs_host *host, cs_buffer *buffer, int tensor, int moment) {
    if (buffer->bytes == 0)
        *buffer = (cs_buffer){floats_of(host, tensor, host->backend.pass_samples) * sizeof(float) + STAGGER,
                              moment, moment, 0};
    buffer->first = CS_MIN(buffer->first, moment);
    buffer->last = CS_MAX(buffer->last, moment);
}

// Returns the tensors' values, then their gradients, then the layers' sums. Operation i runs forward at
// moment i and backward at 2 n - i; the loss is at n.
static cs_buffer *place(const cs_host *host, size_t *bytes) {
    const cs_graph *graph = host->graph;
    const int count = 2 * graph->tensor_count + graph->layer_count, turn = graph->op_count;
    cs_buffer *values = cs_alloc(count, sizeof *values), *gradients = values + graph->tensor_count;
    cs_buffer *sums = gradients + graph->tensor_count;
    bool training = host->backend.settings.training;

    use_at(host, &values[graph->logits], graph->logits, turn);
    if (training)
        use_at(host, &gradients[graph->logits], graph->logits, turn);
    for (int i = 0; i < graph->op_count; i++) {
        const cs_op *op = &graph->ops[i];
        for (int entry = 0, entries = op->inputs + op->outputs; entry < entries; entry++) {
            int tensor = op->stack[entry];
            use_at(host, &values[tensor], tensor, i);
            if (training && entry < entries - 1 + (op->outputs == 0)) // the last output is not read here
                use_at(host, &values[tensor], tensor, 2 * turn - i);
            if (training && tensor != graph->input)
                use_at(host, &gradients[tensor], tensor, 2 * turn - i);
        }
        for (int layer = op->first_layer; training && layer < op->first_layer + op->layers; layer++)
            if (graph->layers[layer].gamma != CS_NONE) {
                use_at(host, &sums[layer], graph->layers[layer].output, i);
                use_at(host, &sums[layer], graph->layers[layer].output, 2 * turn - i);
            }
    }
    *bytes = cs_arena_place(values, count, ALIGNMENT);
    return values;
}

size_t cs_host_plan_buffers(const cs_host *host) {
    size_t bytes;
    free(place(host, &bytes));
    return bytes;
}

void cs_host_allocate_buffers(cs_host *host) {
    const cs_graph *graph = host->graph;
    const int count = 2 * graph->tensor_count + graph->layer_count;
    cs_buffer *buffers = place(host, &host->arena_bytes);
    host->arena = cs_pages_alloc(host->arena_bytes);
    host->values = cs_alloc(count, sizeof *host->values);
    host->gradients = host->values + graph->tensor_count;
    host->sums = host->gradients + graph->tensor_count;
    for (int i = 0; i < count; i++)
        host->values[i] = buffers[i].bytes ? (float *)(host->arena + buffers[i].offset) : NULL;
    free(buffers);

    int widest = 0;
    host->batch_statistics = cs_alloc(graph->layer_count, sizeof *host->batch_statistics);
    for (int index = 0; index < graph->layer_count; index++) {
        const cs_layer *layer = &graph->layers[index];
        widest = CS_MAX(widest, CS_ROUND_UP(layer->out_channels, CS_PLANE));
        if (!host->sums[index])
            host->sums[index] = host->values[layer->output];
        if (layer->gamma != CS_NONE)
            host->batch_statistics[index] = cs_alloc(2 * (size_t)layer->out_channels, sizeof(float));
    }
    host->channel_sums = cs_alloc(2 * (size_t)widest * omp_get_max_threads(), sizeof(double));
    host->gradient_begun = cs_alloc(graph->tensor_count, sizeof(bool));

    const cs_tensor *logits = &graph->tensors[graph->logits];
    int samples = host->backend.pass_samples;
    host->labels = cs_alloc(samples, (size_t)logits->rows * logits->width);
    host->dropout_keys = cs_alloc(samples, sizeof *host->dropout_keys);
    host->slopes = cs_alloc(samples, sizeof *host->slopes);
}

void cs_host_free_buffers(cs_host *host) {
    for (int layer = 0; host->batch_statistics && layer < host->graph->layer_count; layer++)
        free(host->batch_statistics[layer]);
    cs_pages_free(host->arena, host->arena_bytes);
    free(host->batch_statistics);
    free(host->values);
    free(host->channel_sums);
    free(host->gradient_begun);
    free(host->labels);
    free(host->dropout_keys);
    free(host->slopes);
}

void cs_host_round(const cs_host *host, float *buffer, int tensor) {
    cs_dtype dtype = host->backend.settings.dtype;
    if (dtype == CS_FLOAT32)
        return;
    size_t count = floats_of(host, tensor, host->samples);
#pragma omp parallel for
    for (size_t i = 0; i < count; i++)
        buffer[i] = cs_round_to(dtype, buffer[i]);
}

void cs_host_fill(const cs_host *host, float *buffer, int tensor, float value) {
    size_t count = floats_of(host, tensor, host->samples);
#pragma omp parallel for simd
    for (size_t i = 0; i < count; i++)
        buffer[i] = value;
}

void cs_host_begin_gradient(cs_host *host, int tensor) {
    if (host->gradients[tensor] && !host->gradient_begun[tensor])
        cs_host_fill(host, host->gradients[tensor], tensor, 0);
    host->gradient_begun[tensor] = true;
}
