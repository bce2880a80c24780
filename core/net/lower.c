#include "core/net/lower.h"

#include "core/base/memory.h"
#include "core/net/lowering.h"
#include "core/net/partition.h"
#include "core/ops/operation.h"

#include <stdlib.h>

static void note_user(int *first_user, int parameter, int op) {
    if (parameter != CS_NONE)
        first_user[parameter] = op;
}

// A gradient is complete after the backward pass of the first op that uses its parameter.
void cs_find_gradient_ends(cs_graph *graph) {
    int *first_user = cs_alloc(graph->parameter_count, sizeof(int));
    for (int index = graph->op_count - 1; index >= 0; index--) {
        const cs_op *op = &graph->ops[index];
        for (int j = op->first_layer; j < op->first_layer + op->layers; j++) {
            const cs_layer *layer = &graph->layers[j];
            const int used[] = {layer->weight, layer->bias, layer->gamma, layer->beta, layer->slope};
            for (int i = 0; i < CS_COUNT(used); i++)
                note_user(first_user, used[i], index);
            graph->normalises |= layer->gamma != CS_NONE;
        }
        for (int i = op->first_primitive; i < op->first_primitive + op->primitives; i++)
            if (graph->primitives[i].result.kind == CS_PARAMETER_GRADIENT)
                note_user(first_user, graph->primitives[i].result.index, index);
    }
    size_t end = 0;
    for (int index = graph->op_count - 1, next = 0; index >= 0; index--) {
        for (; end < graph->trainable_floats && first_user[next] >= index; next++)
            end += graph->parameters[next].count;
        graph->ops[index].gradient_end = end;
    }
    free(first_user);
}

// What no real network comes near, and a stored one must not use to exhaust the memory or the numbers' range.
static bool check_growth(const cs_graph *graph, int first_tensor, int first_table, double *taps,
                         cs_error *error) {
    for (const cs_tensor *tensor = graph->tensors + first_tensor;
         tensor < graph->tensors + graph->tensor_count; tensor++)
        if (fmax(fabs(log2(tensor->step[CS_ROWS])), fabs(log2(tensor->step[CS_COLUMNS]))) > 16)
            return cs_fail(error, "its resolution is over 65536 times finer or coarser than the input's");
    for (int i = first_table; i < graph->tap_table_count; i++)
        *taps += graph->tap_tables[i].count + graph->tap_tables[i].starts[graph->tap_tables[i].count];
    return *taps <= 0x1p24 || cs_fail(error, "pooling and resizing so far read over 2^24 rows and columns");
}

static bool lower_nodes(cs_lowering *lowering, cs_error *error) {
    cs_graph *graph = lowering->graph;
    const cs_definition *definition = &graph->definition;
    double taps = 0;
    for (int index = 0; index < definition->node_count; index++) {
        const int tensors = graph->tensor_count, tables = graph->tap_table_count;
        lowering->node = &definition->nodes[index];
        lowering->fetched_count = 0;
        if (!cs_operation_named(lowering->node->operation.text)->lower(lowering, lowering->node, error) ||
            !check_growth(graph, tensors, tables, &taps, error)) {
            cs_error_prefix(error, "layer %s", lowering->node->name.text);
            return false;
        }
    }
    graph->logits = cs_join(lowering, definition->node_count - 1);
    const cs_tensor *input = &graph->tensors[graph->input], *logits = &graph->tensors[graph->logits];
    return (logits->height == input->height && logits->width == input->width && !logits->global) ||
           cs_fail(error, "its logits would have %d x %d pixels", logits->height, logits->width);
}

static bool lower(cs_graph *graph, const cs_definition *definition, int height, int width, bool fuses,
                  cs_error *error) {
    *graph = (cs_graph){0};
    if (height < 1 || width < 1 || height > CS_MAX_GRID_SIDE || width > CS_MAX_GRID_SIDE)
        return cs_fail_usage(error, "the grid is %d x %d, but each side must be from 1 to %d", height, width,
                             CS_MAX_GRID_SIDE);
    *graph = (cs_graph){.definition = cs_definition_copy(definition),
                        .channels = definition->nodes[0].channels,
                        .classes = cs_definition_classes(definition),
                        .unfused = !fuses,
                        .ring = cs_definition_wraps(definition, CS_ROWS),
                        .parameter_count = definition->parameter_count,
                        .trainable_floats = definition->trainable_floats,
                        .parameter_floats = definition->parameter_floats};
    graph->parameters = graph->definition.parameters;
    graph->input =
        cs_add_tensor(graph, (cs_tensor){.height = height, .width = width, .step = {1, 1}}, graph->channels);
    cs_lowering lowering = {.graph = graph,
                            .results = cs_alloc(definition->node_count, sizeof(cs_tensor_list)),
                            .readers = cs_alloc(definition->node_count, sizeof(int)),
                            .fuses = fuses};
    for (int i = 0; i < definition->input_count; i++)
        lowering.readers[definition->inputs[i]]++;
    const bool fits = lower_nodes(&lowering, error);
    for (int i = 0; i < definition->node_count; i++)
        free(lowering.results[i].tensors);
    free(lowering.results);
    free(lowering.readers);
    if (!fits) {
        cs_error_prefix(error, "the network does not fit a grid of %d x %d", height, width);
        error->status = CS_EXIT_USAGE;
        cs_graph_free(graph);
        return false;
    }
    cs_find_gradient_ends(graph);
    return cs_graph_partition(graph, 0, 1, error);
}

bool cs_lower(cs_graph *graph, const cs_definition *definition, int height, int width, cs_error *error) {
    return lower(graph, definition, height, width, true, error);
}

bool cs_lower_unfused(cs_graph *graph, const cs_definition *definition, int height, int width,
                      cs_error *error) {
    return lower(graph, definition, height, width, false, error);
}
