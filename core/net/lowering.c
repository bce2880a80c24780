#include "core/net/lowering.h"

#include "core/base/memory.h"

#include <stdlib.h>
#include <string.h>

static int *copy_of(const int *values, int count) {
    return memcpy(cs_alloc(count, sizeof(int)), values, count * sizeof(int));
}

static cs_op *last_op(const cs_lowering *lowering) {
    return &lowering->graph->ops[lowering->graph->op_count - 1];
}

const cs_tensor_list *cs_input_list(const cs_lowering *lowering, int input) {
    return &lowering->results[cs_node_inputs(&lowering->graph->definition, lowering->node)[input]];
}

static cs_tensor grid_of_list(const cs_graph *graph, const cs_tensor_list *list) {
    cs_tensor grid = graph->tensors[list->tensors[0]];
    for (int i = 1; i < list->count; i++) {
        grid.reach = fmax(grid.reach, graph->tensors[list->tensors[i]].reach);
        grid.global &= graph->tensors[list->tensors[i]].global;
    }
    return grid;
}

cs_tensor cs_input_grid(const cs_lowering *lowering, int input) {
    return grid_of_list(lowering->graph, cs_input_list(lowering, input));
}

cs_tensor cs_global_grid(void) {
    return (cs_tensor){.height = 1, .width = 1, .global = true, .step = {1, 1}};
}

bool cs_check_grid(double height, double width, cs_error *error) {
    return (height >= 1 && width >= 1 && height <= CS_MAX_GRID_SIDE && width <= CS_MAX_GRID_SIDE) ||
           cs_fail(error, "it would have %.0f x %.0f pixels, but each side must be from 1 to %d",
                   fmax(height, 0), fmax(width, 0), CS_MAX_GRID_SIDE);
}

bool cs_grid_under_window(const cs_lowering *lowering, const cs_axis *axes, cs_tensor *grid,
                          cs_error *error) {
    *grid = cs_input_grid(lowering, 0);
    double sides[CS_AXES] = {grid->height, grid->width}, reach = 0;
    for (int i = 0; i < CS_AXES; i++) {
        const cs_axis *axis = &axes[i];
        const int span = cs_axis_span(axis);
        if (grid->global && span + axis->before + axis->after > 1)
            return cs_fail(error, "its input is a global mean, which has no neighbours; resize that first");
        sides[i] = floor((sides[i] + axis->before + axis->after - span) / axis->stride) + 1;
        reach = fmax(reach, CS_MAX(axis->before, span - 1 - axis->before) * grid->step[i]);
        grid->step[i] *= axis->stride;
    }
    if (!cs_check_grid(sides[CS_ROWS], sides[CS_COLUMNS], error))
        return false;
    grid->height = (int)sides[CS_ROWS];
    grid->width = (int)sides[CS_COLUMNS];
    // A tile's rows would wrap round the tile.
    grid->reach = axes[CS_ROWS].wraps && reach > 0 ? INFINITY : grid->reach + reach;
    return true;
}

bool cs_broadcast_grid(const cs_lowering *lowering, cs_tensor *grid, cs_error *error) {
    const cs_tensor a = cs_input_grid(lowering, 0), b = cs_input_grid(lowering, 1);
    *grid = a.global ? b : a;
    grid->reach = fmax(a.reach, b.reach);
    return a.global || b.global || (a.height == b.height && a.width == b.width) ||
           cs_fail(error, "its inputs have %d x %d and %d x %d pixels", a.height, a.width, b.height, b.width);
}

void cs_set_result(cs_lowering *lowering, const int *tensors, int count) {
    cs_tensor_list *result = &lowering->results[lowering->node - lowering->graph->definition.nodes];
    int *copy = copy_of(tensors, count);
    free(result->tensors);
    *result = (cs_tensor_list){copy, count};
}

int cs_add_tensor(cs_graph *graph, cs_tensor grid, int channels) {
    graph->tensors = cs_grow(graph->tensors, graph->tensor_count, sizeof grid);
    graph->tensors[graph->tensor_count] = (cs_tensor){.channels = channels,
                                                      .height = grid.height,
                                                      .width = grid.width,
                                                      .global = grid.global,
                                                      .step = {grid.step[CS_ROWS], grid.step[CS_COLUMNS]},
                                                      .reach = grid.reach};
    return graph->tensor_count++;
}

cs_op *cs_begin_op(cs_lowering *lowering, cs_op_kind kind, const int *inputs, int count) {
    cs_graph *graph = lowering->graph;
    graph->ops = cs_grow(graph->ops, graph->op_count, sizeof *graph->ops);
    cs_op *op = &graph->ops[graph->op_count++];
    *op = (cs_op){.kind = kind,
                  .groups = lowering->node->groups,
                  .stack = copy_of(inputs, count),
                  .inputs = count,
                  .first_layer = graph->layer_count,
                  .first_primitive = graph->primitive_count};
    memcpy(op->name, lowering->node->name.text, sizeof op->name);
    memcpy(op->axes, lowering->node->axes, sizeof op->axes);
    return op;
}

void cs_add_op_input(cs_lowering *lowering, int tensor) {
    cs_op *op = last_op(lowering);
    op->stack = cs_resize(op->stack, op->inputs + op->outputs + 1, sizeof(int));
    memmove(op->stack + op->inputs + 1, op->stack + op->inputs, op->outputs * sizeof(int));
    op->stack[op->inputs++] = tensor;
}

int cs_add_temporary(cs_lowering *lowering, cs_tensor grid, int channels) {
    cs_op *op = last_op(lowering);
    op->stack = cs_resize(op->stack, op->inputs + op->outputs + 1, sizeof(int));
    return op->stack[op->inputs + op->outputs++] = cs_add_tensor(lowering->graph, grid, channels);
}

static int add_output(cs_lowering *lowering, cs_tensor grid) {
    cs_graph *graph = lowering->graph;
    const int output = cs_add_temporary(lowering, grid, lowering->node->channels);
    const cs_op *op = last_op(lowering);
    graph->tensors[output].has_gradient = lowering->node->parameters[0] != CS_NONE;
    for (int i = 0; i < op->inputs; i++)
        graph->tensors[output].has_gradient |= graph->tensors[op->stack[i]].has_gradient;
    cs_set_result(lowering, &output, 1);
    return output;
}

int cs_begin_primitives(cs_lowering *lowering, cs_tensor grid) {
    cs_begin_op(lowering, CS_OP_PRIMITIVES, lowering->fetched, lowering->fetched_count);
    return add_output(lowering, grid);
}

cs_layer *cs_add_layer(cs_lowering *lowering, cs_tensor grid) {
    cs_graph *graph = lowering->graph;
    cs_op *op = last_op(lowering);
    cs_layer layer = {0,       lowering->node->channels,
                      CS_NONE, CS_NONE,
                      CS_NONE, CS_NONE,
                      CS_NONE, CS_NONE,
                      CS_NONE, 0,
                      0,       CS_NONE,
                      0};
    for (int i = 0; i < op->inputs + op->outputs; i++)
        layer.in_channels += graph->tensors[op->stack[i]].channels;
    layer.output = add_output(lowering, grid);
    op->layers++;
    graph->layers = cs_grow(graph->layers, graph->layer_count, sizeof layer);
    graph->layers[graph->layer_count] = layer;
    return &graph->layers[graph->layer_count++];
}

void cs_forward(cs_lowering *lowering, cs_operand result, cs_primitive primitive) {
    cs_graph *graph = lowering->graph;
    const size_t bytes = primitive.operand_count * sizeof(cs_operand);
    primitive.result = result;
    primitive.operands = memcpy(cs_alloc(1, bytes), primitive.operands, bytes);
    graph->primitives = cs_grow(graph->primitives, graph->primitive_count, sizeof primitive);
    graph->primitives[graph->primitive_count++] = primitive;
    last_op(lowering)->primitives++;
}

void cs_backward(cs_lowering *lowering, cs_operand result, cs_primitive primitive) {
    const cs_tensor *tensors = lowering->graph->tensors;
    const cs_op *op = last_op(lowering);
    primitive.backward = true;
    if (tensors[result.kind == CS_GRADIENT ? result.index : op->stack[op->inputs]].has_gradient)
        cs_forward(lowering, result, primitive);
}

void cs_backward_broadcast(cs_lowering *lowering, int tensor, cs_primitive terms) {
    const cs_tensor target = lowering->graph->tensors[tensor];
    const cs_tensor full = lowering->graph->tensors[terms.operands[0].index];
    const bool over_pixels = target.global && !full.global, over_channels = target.channels < full.channels;
    if (over_pixels && over_channels && target.has_gradient) {
        const int sums = cs_add_temporary(lowering, target, full.channels);
        cs_backward(lowering, CS_VALUE_OF(sums), cs_summed(CS_SUM_PIXELS, terms));
        cs_backward(lowering, CS_GRADIENT_OF(tensor), cs_summed(CS_SUM_CHANNELS, CS_COPY(CS_VALUE_OF(sums))));
        return;
    }
    terms.kind = over_pixels ? CS_SUM_PIXELS : over_channels ? CS_SUM_CHANNELS : CS_POINTWISE;
    cs_backward(lowering, CS_GRADIENT_OF(tensor), terms);
}

int cs_join(cs_lowering *lowering, int node) {
    const cs_tensor_list list = lowering->results[node];
    if (list.count == 1)
        return list.tensors[0];
    cs_graph *graph = lowering->graph;
    const cs_node *reader = lowering->node;
    lowering->node = &graph->definition.nodes[node];
    cs_operand *parts = cs_alloc(list.count, sizeof *parts);
    for (int i = 0; i < list.count; i++)
        parts[i] = CS_VALUE_OF(list.tensors[i]);
    cs_begin_op(lowering, CS_OP_PRIMITIVES, list.tensors, list.count);
    const int joined = add_output(lowering, grid_of_list(graph, &list));
    cs_primitive copy = {.kind = CS_COPY_CHANNELS, .operands = parts, .operand_count = list.count};
    cs_forward(lowering, CS_VALUE_OF(joined), copy);
    cs_operand gradient = CS_GRADIENT_OF(joined);
    copy = (cs_primitive){.kind = CS_COPY_CHANNELS, .operands = &gradient, .operand_count = 1};
    for (int i = 0; i < list.count; copy.first_channel += graph->tensors[parts[i++].index].channels)
        cs_backward(lowering, CS_GRADIENT_OF(parts[i].index), copy);
    free(parts);
    lowering->node = reader;
    return joined;
}

int cs_fetch_input(cs_lowering *lowering, int input) {
    const int tensor = cs_join(lowering, cs_node_inputs(&lowering->graph->definition, lowering->node)[input]);
    return lowering->fetched[lowering->fetched_count++] = tensor;
}
