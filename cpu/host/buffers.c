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

static void use_floats(cs_buffer *buffer, size_t floats, int moment) {
    if (buffer->bytes == 0)
        *buffer = (cs_buffer){floats * sizeof(float) + STAGGER, moment, moment, 0};
    buffer->first = CS_MIN(buffer->first, moment);
    buffer->last = CS_MAX(buffer->last, moment);
}

// `buffers` are by tensor.
static void use_at(const cs_host *host, cs_buffer *buffers, int tensor, int moment) {
    use_floats(&buffers[cs_host_owner(host, tensor)], floats_of(host, tensor, host->backend.pass_samples),
               moment);
}

static void use_operand(const cs_host *host, cs_buffer *values, cs_operand operand, bool written,
                        int moment) {
    const bool is_gated =
        written && operand.kind == CS_GRADIENT && host->graph->tensors[operand.index].activated;
    if (operand.kind == CS_VALUE || is_gated)
        use_at(host, values, operand.index, moment);
}

// `backward` is 0 without training.
static void use_values(const cs_host *host, cs_buffer *values, const cs_op *op, int forward, int backward) {
    for (int i = op->first_primitive; i < op->first_primitive + op->primitives; i++) {
        const cs_primitive *primitive = &host->graph->primitives[i];
        if (primitive->backward && !backward)
            continue;
        const int moment = primitive->backward ? backward : forward;
        use_operand(host, values, primitive->result, true, moment);
        for (int k = 0; k < primitive->operand_count; k++)
            use_operand(host, values, primitive->operands[k], false, moment);
    }
    for (int entry = 0, entries = op->inputs + op->outputs; op->primitives == 0 && entry < entries; entry++) {
        use_at(host, values, op->stack[entry], forward);
        if (backward && op->layers > 0 && entry < entries - 1) // the last output is not read here
            use_at(host, values, op->stack[entry], backward);
    }
}

// Returns the tensors' values, then their gradients, then the layers' sums. Op i runs forward at moment i and
// backward at 2 n - i; the loss is at n.
static cs_buffer *place(const cs_host *host, size_t *bytes) {
    const cs_graph *graph = host->graph;
    const int count = 2 * graph->tensor_count + graph->layer_count, turn = graph->op_count;
    cs_buffer *values = cs_alloc(count, sizeof *values), *gradients = values + graph->tensor_count;
    cs_buffer *sums = gradients + graph->tensor_count;
    bool training = host->backend.settings.training;

    use_at(host, values, graph->input, 0);
    use_at(host, values, graph->logits, turn);
    if (training)
        use_at(host, gradients, graph->logits, turn);
    for (int i = 0; i < graph->op_count; i++) {
        const cs_op *op = &graph->ops[i];
        use_values(host, values, op, i, training ? 2 * turn - i : 0);
        for (int entry = 0; training && entry < op->inputs + op->outputs; entry++)
            if (graph->tensors[op->stack[entry]].has_gradient)
                use_at(host, gradients, op->stack[entry], 2 * turn - i);
        for (int layer = op->first_layer; training && layer < op->first_layer + op->layers; layer++)
            if (graph->layers[layer].gamma != CS_NONE && op->kind != CS_OP_NORMALISATION) {
                const cs_image shape = cs_host_shape(host, graph->layers[layer].output);
                const size_t floats =
                    cs_padded_channels(&shape) * shape.rows * shape.width * host->backend.pass_samples;
                use_floats(&sums[layer], floats, i);
                use_floats(&sums[layer], floats, 2 * turn - i);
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

static cs_channel_map new_map(size_t size) {
    float *all = cs_alloc(6 * size, sizeof *all);
    return (cs_channel_map){all, all + size, all + 2 * size, all + 3 * size, all + 4 * size, all + 5 * size};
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
    for (int i = 0; i < 2 * graph->tensor_count; i++) {
        const int tensor = i % graph->tensor_count;
        float *whole = host->values[i - tensor + cs_host_owner(host, tensor)];
        host->values[i] = whole ? whole + graph->tensors[tensor].first_channel : NULL;
    }

    int widest = 0;
    for (int tensor = 0; tensor < graph->tensor_count; tensor++) {
        const cs_image shape = cs_host_shape(host, tensor);
        widest = CS_MAX(widest, CS_ROUND_UP(shape.stride, CS_PLANE));
        host->thread_row_floats =
            CS_MAX(host->thread_row_floats, (size_t)shape.width * CS_ROUND_UP(shape.stride, CS_PLANE));
    }
    host->thread_rows = cs_alloc(omp_get_max_threads() * host->thread_row_floats, sizeof(float));
    for (const cs_op *op = graph->ops; op < graph->ops + graph->op_count; op++)
        for (int j = 0; op->kind == CS_OP_NORMALISATION && j < op->layers; j++)
            host->sums[op->first_layer + j] = host->values[op->stack[j]];
    host->maps = cs_alloc(graph->layer_count, sizeof *host->maps);
    for (int index = 0; index < graph->layer_count; index++) {
        const cs_layer *layer = &graph->layers[index];
        if (!host->sums[index])
            host->sums[index] = host->values[layer->output];
        if (cs_has_map(layer))
            host->maps[index] = new_map(CS_ROUND_UP(layer->out_channels, CS_PLANE));
    }
    host->channel_sums = cs_alloc(3 * (size_t)widest * omp_get_max_threads(), sizeof(double));
    host->gradient_begun = cs_alloc(graph->tensor_count, sizeof(bool));

    const cs_tensor *logits = &graph->tensors[graph->logits];
    int samples = host->backend.pass_samples;
    host->labels = cs_alloc(samples, (size_t)logits->rows * logits->width);
    host->dropout_keys = cs_alloc(samples, sizeof *host->dropout_keys);
    host->slopes = cs_alloc(samples, sizeof *host->slopes);
}

void cs_host_free_buffers(cs_host *host) {
    for (int layer = 0; host->maps && layer < host->graph->layer_count; layer++)
        free(host->maps[layer].centre);
    cs_pages_free(host->arena, host->arena_bytes);
    free(host->maps);
    free(host->values);
    free(host->channel_sums);
    free(host->thread_rows);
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

static void fill(const cs_host *host, float *buffer, int tensor, float value) {
    size_t count = floats_of(host, tensor, host->samples);
#pragma omp parallel for simd
    for (size_t i = 0; i < count; i++)
        buffer[i] = value;
}

void cs_host_poison(const cs_host *host, float *buffer, int tensor) {
    if (host->poison && buffer && !host->graph->tensors[tensor].borrows)
        fill(host, buffer, tensor, NAN);
}

void cs_host_begin_gradient(cs_host *host, int tensor) {
    const int owner = cs_host_owner(host, tensor);
    if (host->gradients[owner] && !host->gradient_begun[owner])
        fill(host, host->gradients[owner], owner, 0);
    host->gradient_begun[owner] = true;
}
