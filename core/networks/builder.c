#include "core/networks/builder.h"

static const double UNIT_EPSILON = 1e-3, UNIT_MOMENTUM = 0.99;

int cs_add_node(cs_builder *builder, const char *operation, cs_name name, cs_node node, const int *inputs,
                int count) {
    node.operation = cs_name_of("%s", operation);
    node.name = name;
    builder->failed =
        builder->failed || !cs_definition_add(&builder->definition, node, inputs, count, &builder->error);
    return builder->definition.node_count - 1;
}

int cs_channels_of(const cs_builder *builder, int node) {
    return builder->failed ? 1 : builder->definition.nodes[node].channels;
}

int cs_add_input(cs_builder *builder, int channels) {
    return cs_add_node(builder, "input", cs_name_of("input"), (cs_node){.channels = channels}, NULL, 0);
}

cs_node cs_window(const cs_builder *builder, int kernel, int stride) {
    const cs_axis rows = {kernel, stride, 1, (kernel - 1) / 2, kernel / 2, false};
    cs_node node = {.axes = {rows, rows}};
    node.axes[CS_COLUMNS].wraps = builder->periodic && kernel > 1;
    return node;
}

int cs_add_concatenation(cs_builder *builder, cs_name name, const int *inputs, int count) {
    return count == 1 ? inputs[0] : cs_add_node(builder, "concatenate", name, (cs_node){0}, inputs, count);
}

int cs_add_convolution(cs_builder *builder, cs_name name, int input, int kernel, int stride, int channels) {
    cs_node node = cs_window(builder, kernel, stride);
    node.channels = channels;
    node.bias = true;
    builder->filters++;
    return cs_add_node(builder, "convolution", name, node, CS_INPUTS(input));
}

int cs_add_unit(cs_builder *builder, cs_name name, int input, int kernel, int stride, int channels) {
    const cs_node normalisation = {.weights = name, .epsilon = UNIT_EPSILON, .momentum = UNIT_MOMENTUM};
    const cs_node dropout = {.rate = builder->dropout, .stream = builder->filters};
    int x = cs_add_convolution(builder, name, input, kernel, stride, channels);
    if (builder->batchnorm)
        x = cs_add_node(builder, "batch_normalisation", cs_name_of("%s/norm", name.text), normalisation,
                        CS_INPUTS(x));
    x = cs_add_node(builder, "relu", cs_name_of("%s/relu", name.text), (cs_node){0}, CS_INPUTS(x));
    if (builder->dropout > 0)
        x = cs_add_node(builder, "dropout", cs_name_of("%s/dropout", name.text), dropout, CS_INPUTS(x));
    return x;
}

int cs_add_dense_block(cs_builder *builder, cs_name name, int input, int kernel, int growth, int layers,
                       bool keeps_input) {
    int stack[CS_MAX_NODE_INPUTS] = {input}, count = 1;
    for (int j = 0; j < layers && count < CS_COUNT(stack); j++) {
        const cs_name layer = cs_name_of("%s/layer%d", name.text, j);
        const int all = cs_add_concatenation(builder, cs_name_of("%s/input", layer.text), stack, count);
        stack[count++] = cs_add_unit(builder, layer, all, kernel, 1, growth);
    }
    return cs_add_node(builder, "concatenate", name, (cs_node){0}, stack + !keeps_input,
                       count - !keeps_input);
}

int cs_add_transposed(cs_builder *builder, cs_name name, int input, int kernel, int channels, int like) {
    const cs_node node = {.axes = {{kernel, 2, 1, 0, 0, false}, {kernel, 2, 1, 0, 0, builder->periodic}},
                          .channels = channels,
                          .bias = true};
    builder->filters++;
    return cs_add_node(builder, "transposed_convolution", name, node, CS_INPUTS(input, like));
}

bool cs_builder_finish(cs_builder *builder, cs_definition *definition, cs_error *error) {
    const bool ok = !builder->failed && cs_definition_finish(&builder->definition, &builder->error);
    if (!ok) {
        *error = builder->error;
        cs_definition_free(&builder->definition);
    }
    *definition = builder->definition;
    return ok;
}
