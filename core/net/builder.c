#include "core/net/builder.h"

#include "core/base/memory.h"
#include "core/base/numeric.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

cs_name cs_name_of(const char *format, ...) {
    cs_name name;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(name.text, sizeof name.text, format, arguments);
    va_end(arguments);
    return name;
}

int cs_stack_channels(const cs_graph *graph, const cs_stack *stack) {
    int channels = 0;
    for (int i = 0; i < stack->count; i++)
        channels += graph->tensors[stack->tensors[i]].channels;
    return channels;
}

cs_stack cs_stack_join(const cs_stack *first, const cs_stack *second) {
    cs_stack joined = *first;
    for (int i = 0; i < second->count; i++)
        joined.tensors[joined.count++] = second->tensors[i];
    return joined;
}

cs_stack cs_stack_last(const cs_stack *stack, int count) {
    cs_stack last = {.count = count};
    memcpy(last.tensors, stack->tensors + stack->count - count, count * sizeof(int));
    return last;
}

static cs_tensor resolution_of(const cs_graph *graph, const cs_stack *stack, int stride) {
    const cs_tensor *tensor = &graph->tensors[stack->tensors[0]];
    return (cs_tensor){.height = CS_CEIL_DIV(tensor->height, stride),
                       .width = CS_CEIL_DIV(tensor->width, stride),
                       .level = tensor->level + (stride > 1)};
}

static int add_tensor(cs_graph *graph, cs_tensor resolution, int channels, bool activated) {
    resolution.channels = channels;
    resolution.activated = activated;
    resolution.rows = resolution.own_rows = resolution.height;
    graph->tensors = cs_resize(graph->tensors, graph->tensor_count + 1, sizeof *graph->tensors);
    graph->tensors[graph->tensor_count] = resolution;
    return graph->tensor_count++;
}

static cs_op *add_op(cs_graph *graph, cs_op_kind kind, cs_name name, const cs_stack *input, int kernel,
                     int stride) {
    graph->ops = cs_resize(graph->ops, graph->op_count + 1, sizeof *graph->ops);
    cs_op *op = &graph->ops[graph->op_count++];
    *op = (cs_op){.kind = kind,
                  .kernel = kernel,
                  .stride = stride,
                  .stack = cs_alloc(CS_MAX_STACK, sizeof(int)),
                  .inputs = input->count,
                  .first_layer = graph->layer_count};
    memcpy(op->name, name.text, sizeof op->name);
    memcpy(op->stack, input->tensors, input->count * sizeof(int));
    return op;
}

static cs_stack stack_of(const cs_op *op) {
    cs_stack stack = {.count = op->inputs + op->outputs};
    memcpy(stack.tensors, op->stack, stack.count * sizeof(int));
    return stack;
}

// Returns the operation's stack so far.
static cs_stack add_layer(cs_graph *graph, cs_op *op, cs_name name, int output) {
    cs_stack stack = stack_of(op);
    graph->layers = cs_resize(graph->layers, graph->layer_count + 1, sizeof *graph->layers);
    cs_layer *layer = &graph->layers[graph->layer_count++];
    *layer = (cs_layer){.in_channels = cs_stack_channels(graph, &stack),
                        .out_channels = graph->tensors[output].channels,
                        .output = output};
    memcpy(layer->name, name.text, sizeof layer->name);
    op->stack[op->inputs + op->outputs++] = output;
    op->layers++;
    return stack_of(op);
}

static cs_stack add_single_layer(cs_graph *graph, cs_op *op, int output) {
    cs_stack stack = add_layer(graph, op, cs_name_of("%s", op->name), output);
    return cs_stack_last(&stack, 1);
}

cs_stack cs_graph_begin(cs_graph *graph, const cs_network *network, int height, int width) {
    *graph = (cs_graph){.network = *network, .parts = 1};
    graph->input = add_tensor(graph, (cs_tensor){.height = height, .width = width}, network->channels, false);
    return (cs_stack){1, {graph->input}};
}

cs_stack cs_add_unit(cs_graph *graph, cs_name name, const cs_stack *input, int kernel, int stride,
                     int channels) {
    cs_op *op = add_op(graph, CS_OP_CONVOLUTION, name, input, kernel, stride);
    return add_single_layer(graph, op,
                            add_tensor(graph, resolution_of(graph, input, stride), channels, true));
}

cs_stack cs_add_dense_block(cs_graph *graph, cs_name name, const cs_stack *input, int kernel, int growth,
                            int layers) {
    cs_op *op = add_op(graph, CS_OP_CONVOLUTION, name, input, kernel, 1);
    for (int j = 0; j < layers; j++)
        add_layer(graph, op, cs_name_of("%s/layer%d", name.text, j),
                  add_tensor(graph, resolution_of(graph, input, 1), growth, true));
    return stack_of(op);
}

cs_stack cs_add_transposed(cs_graph *graph, cs_name name, const cs_stack *input, int kernel, int channels,
                           const cs_stack *like) {
    cs_op *op = add_op(graph, CS_OP_TRANSPOSED, name, input, kernel, 2);
    return add_single_layer(graph, op, add_tensor(graph, resolution_of(graph, like, 1), channels, false));
}

cs_stack cs_add_max_pool(cs_graph *graph, cs_name name, const cs_stack *input) {
    cs_op *op = add_op(graph, CS_OP_MAX_POOL, name, input, 2, 2);
    int output = add_tensor(graph, resolution_of(graph, input, 2), cs_stack_channels(graph, input), false);
    op->stack[op->inputs + op->outputs++] = output;
    return (cs_stack){1, {output}};
}

static int add_parameter(cs_graph *graph, const cs_layer *layer, const char *part, cs_parameter parameter) {
    memcpy(parameter.name, cs_name_of("%s/%s", layer->name, part).text, sizeof parameter.name);
    parameter.offset = graph->parameter_floats;
    parameter.count = 1;
    for (int axis = 0; axis < parameter.rank; axis++)
        parameter.count *= parameter.shape[axis];
    graph->parameter_floats += parameter.count;
    graph->parameters = cs_resize(graph->parameters, graph->parameter_count + 1, sizeof *graph->parameters);
    graph->parameters[graph->parameter_count] = parameter;
    return graph->parameter_count++;
}

static int add_vector(cs_graph *graph, const cs_layer *layer, const char *part, bool trainable) {
    return add_parameter(graph, layer, part,
                         (cs_parameter){.rank = 1, .shape = {layer->out_channels}, .trainable = trainable});
}

static void add_trainable_parameters(cs_graph *graph, const cs_op *op, cs_layer *layer) {
    bool transposed = op->kind == CS_OP_TRANSPOSED;
    cs_parameter filter = {.rank = 4, .shape = {0, 0, op->kernel, op->kernel}, .trainable = true};
    filter.shape[transposed] = layer->out_channels;
    filter.shape[!transposed] = layer->in_channels;
    layer->weight = add_parameter(graph, layer, "weight", filter);
    layer->bias = add_vector(graph, layer, "bias", true);
    layer->gamma = layer->beta = layer->mean = layer->variance = CS_NONE;
    if (graph->network.batchnorm && graph->tensors[layer->output].activated) {
        layer->gamma = add_vector(graph, layer, "gamma", true);
        layer->beta = add_vector(graph, layer, "beta", true);
    }
}

void cs_graph_end(cs_graph *graph, const cs_stack *features) {
    cs_op *head = add_op(graph, CS_OP_CONVOLUTION, cs_name_of("head"), features, 1, 1);
    graph->logits = add_tensor(graph, resolution_of(graph, features, 1), graph->network.classes, false);
    add_single_layer(graph, head, graph->logits);

    for (int i = graph->op_count - 1; i >= 0; i--) {
        cs_op *op = &graph->ops[i];
        for (int j = op->layers - 1; j >= 0; j--)
            add_trainable_parameters(graph, op, &graph->layers[op->first_layer + j]);
        op->gradient_end = graph->parameter_floats;
    }
    graph->trainable_floats = graph->parameter_floats;
    for (cs_layer *layer = graph->layers; layer < graph->layers + graph->layer_count; layer++)
        if (layer->gamma != CS_NONE) {
            layer->mean = add_vector(graph, layer, "mean", false);
            layer->variance = add_vector(graph, layer, "var", false);
        }
}
