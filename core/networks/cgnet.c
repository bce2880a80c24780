// The context-guided network (Wu et al. 2018) as ClimateNet uses it. Layers are named after its modules.
#include "core/networks/architecture.h"

enum { GATE_WIDTH = 8 };

static void set_defaults(cs_network *network) {
    *network = (cs_network){.kind = network->kind,
                            .channels = network->channels,
                            .classes = network->classes,
                            .stem = 32,
                            .growth = 1,
                            .filter_size = 3,
                            .levels = 2,
                            .blocks = {3, 21},
                            .batchnorm = true,
                            .periodic = true};
}

static cs_name part_of(cs_name whole, const char *part) {
    return cs_name_of("%s.%s", whole.text, part);
}

static int add_plain(cs_builder *builder, const char *operation, cs_name name, int x) {
    return cs_add_node(builder, operation, name, (cs_node){0}, CS_INPUTS(x));
}

// The published weights were trained with the poles joined as well.
static cs_node window(const cs_builder *builder, int kernel, int stride, int dilation) {
    const int padding = dilation * (kernel / 2);
    const cs_axis axis = {kernel, stride, dilation, padding, padding, builder->periodic && kernel > 1};
    return (cs_node){.axes = {axis, axis}};
}

static int add_filter(cs_builder *builder, cs_name name, int x, cs_node node, int channels) {
    node.channels = channels;
    return cs_add_node(builder, "convolution", part_of(name, "conv"), node, CS_INPUTS(x));
}

static int add_activation(cs_builder *builder, cs_name name, int x) {
    x = cs_add_node(builder, "batch_normalisation", part_of(name, "bn"),
                    (cs_node){.epsilon = 1e-3, .momentum = 0.9}, CS_INPUTS(x));
    return add_plain(builder, "prelu", part_of(name, "act"), x);
}

static int add_unit(cs_builder *builder, cs_name name, int x, int kernel, int stride, int channels) {
    return add_activation(builder, name,
                          add_filter(builder, name, x, window(builder, kernel, stride, 1), channels));
}

static int add_pool(cs_builder *builder, const char *name, int x) {
    cs_node node = window(builder, 3, 2, 1);
    node.mode = 1;
    return cs_add_node(builder, "average_pool", cs_name_of("%s", name), node, CS_INPUTS(x));
}

// Each channel seen twice: through its neighbours, and through its wider surroundings.
static int add_views(cs_builder *builder, cs_name block, int x, int dilation) {
    cs_node near = window(builder, 3, 1, 1), far = window(builder, 3, 1, dilation);
    near.groups = far.groups = cs_channels_of(builder, x);
    const int local = add_filter(builder, part_of(block, "F_loc"), x, near, near.groups);
    const int surrounding = add_filter(builder, part_of(block, "F_sur"), x, far, far.groups);
    return cs_add_concatenation(builder, part_of(block, "views"), CS_INPUTS(local, surrounding));
}

// Scales each channel by a factor that follows from the means of the whole map.
static int add_gate(cs_builder *builder, cs_name block, int x) {
    const cs_name gate = part_of(block, "F_glo");
    int factor = add_plain(builder, "global_average_pool", part_of(gate, "mean"), x);
    factor = cs_add_node(builder, "dense", part_of(gate, "fc.0"),
                         (cs_node){.channels = GATE_WIDTH, .bias = true}, CS_INPUTS(factor));
    factor = add_plain(builder, "relu", part_of(gate, "fc.1"), factor);
    factor = cs_add_node(builder, "dense", part_of(gate, "fc.2"),
                         (cs_node){.channels = cs_channels_of(builder, x), .bias = true}, CS_INPUTS(factor));
    factor = add_plain(builder, "sigmoid", part_of(gate, "fc.3"), factor);
    return cs_add_node(builder, "multiply", gate, (cs_node){0}, CS_INPUTS(x, factor));
}

typedef struct {
    int first, last; // the results of its first and last block
} stage;

// One block that halves the grid, then residual ones.
static stage add_stage(cs_builder *builder, const cs_network *network, int index, int x) {
    const int level = 2 + index, channels = network->stem << (index + 1), dilation = 2 << index;
    const cs_name down = cs_name_of("level%d_0", level);
    x = add_unit(builder, part_of(down, "conv1x1"), x, 3, 2, channels);
    x = add_activation(builder, down, add_views(builder, down, x, dilation));
    x = add_gate(builder, down, add_filter(builder, part_of(down, "reduce"), x, (cs_node){0}, channels));
    stage result = {x, x};
    for (int i = 0; i < network->blocks[index] - 1; i++) {
        const cs_name block = cs_name_of("level%d.%d", level, i);
        x = add_unit(builder, part_of(block, "conv1x1"), result.last, 1, 1, channels / 2);
        x = add_activation(builder, part_of(block, "bn_prelu"), add_views(builder, block, x, dilation));
        x = add_gate(builder, block, x);
        result.last = cs_add_node(builder, "add", block, (cs_node){0}, CS_INPUTS(result.last, x));
    }
    return result;
}

static int add_junction(cs_builder *builder, const char *text, const int *inputs, int count) {
    const cs_name name = cs_name_of("%s", text);
    return add_activation(builder, name, cs_add_concatenation(builder, name, inputs, count));
}

static void build(cs_builder *builder, const cs_network *network, int input) {
    int x = input;
    for (int i = 0; i < 3; i++)
        x = add_unit(builder, cs_name_of("level1_%d", i), x, 3, i == 0 ? 2 : 1, network->stem);
    const int half = add_pool(builder, "half", input), quarter = add_pool(builder, "quarter", half);
    const stage second = add_stage(builder, network, 0, add_junction(builder, "b1", CS_INPUTS(x, half)));
    x = add_junction(builder, "bn_prelu_2", CS_INPUTS(second.last, second.first, quarter));
    const stage third = add_stage(builder, network, 1, x);
    x = add_junction(builder, "bn_prelu_3", CS_INPUTS(third.first, third.last));
    x = add_filter(builder, cs_name_of("classifier.0"), x, (cs_node){0}, network->classes);
    cs_add_node(builder, "resize", cs_name_of("logits"), (cs_node){.mode = 1}, CS_INPUTS(x, input));
}

const cs_architecture cs_cgnet = {.set_defaults = set_defaults,
                                  .build = build,
                                  .fixed = true,
                                  .standardises = true,
                                  .channels = 1 << 0 | 1 << 1 | 1 << 2 | 1 << 7};
