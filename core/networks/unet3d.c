// The U-Net with filters that span three time steps (Cicek et al. 2016). Such a filter is a 2-D convolution
// of three steps' maps side by side, so every layer is a node for each step, and those nodes share their
// weights. The head reads only the middle step, so a layer with n units after it computes only n steps on
// either side.
#include "core/networks/architecture.h"

// The nodes of one layer: those of the steps up to `reach` before and after the middle one.
typedef struct {
    int reach, nodes[CS_MAX_WINDOW];
} steps;

#define STEP(layer, offset) ((layer).nodes[CS_MAX_WINDOW / 2 + (offset)])

typedef struct {
    cs_builder *builder;
    const cs_network *network;
    int units_left;
} progress;

static void set_defaults(cs_network *network) {
    cs_unet.set_defaults(network);
    network->window = 5;
}

static cs_name name_at(cs_name layer, const char *part, int offset) {
    return cs_name_of("%s/%st%d", layer.text, part, offset);
}

static steps add_convolutions(const progress *state, cs_name name, const steps *x, int channels) {
    cs_builder *builder = state->builder;
    steps y = {.reach = CS_MIN(x->reach, state->units_left)};
    const int padding = y.reach < x->reach
                            ? CS_NONE
                            : cs_add_node(builder, "zeros", cs_name_of("%s/padding", name.text),
                                          (cs_node){.channels = cs_channels_of(builder, STEP(*x, 0))},
                                          CS_INPUTS(STEP(*x, 0)));
    cs_node filter = cs_window(builder, state->network->filter_size, 1);
    filter.weights = name;
    filter.channels = channels;
    filter.bias = !builder->batchnorm; // which would cancel it
    for (int t = -y.reach; t <= y.reach; t++) {
        const int three =
            cs_add_concatenation(builder, name_at(name, "input/", t),
                                 CS_INPUTS(t > -x->reach ? STEP(*x, t - 1) : padding, STEP(*x, t),
                                           t < x->reach ? STEP(*x, t + 1) : padding));
        STEP(y, t) = cs_add_node(builder, "convolution", name_at(name, "", t), filter, CS_INPUTS(three));
    }
    return y;
}

static steps add_unit(progress *state, cs_name name, const steps *x, int channels) {
    cs_builder *builder = state->builder;
    state->units_left--;
    steps y = add_convolutions(state, name, x, channels);
    for (int t = -y.reach; builder->batchnorm && t <= y.reach; t++) {
        cs_node normalisation = cs_unit_normalisation(name);
        normalisation.joins = t > -y.reach;
        STEP(y, t) = cs_add_node(builder, "batch_normalisation", name_at(name, "norm/", t), normalisation,
                                 CS_INPUTS(STEP(y, t)));
    }
    for (int t = -y.reach; t <= y.reach; t++) {
        STEP(y, t) = cs_add_activation(builder, name_at(name, "", t), STEP(y, t), builder->filters++);
    }
    return y;
}

static steps add_level(progress *state, cs_name name, steps x, int level) {
    for (int j = 0; j < state->network->blocks[level]; j++)
        x = add_unit(state, cs_name_of("%s/layer%d", name.text, j), &x, state->network->stem << level);
    return x;
}

static steps add_pooling(cs_builder *builder, int level, steps x) {
    const cs_axis halving = {.kernel = 2, .stride = 2, .after = 1};
    for (int t = -x.reach; t <= x.reach; t++) {
        STEP(x, t) = cs_add_node(builder, "max_pool", name_at(cs_name_of("down%d/pool", level), "", t),
                                 (cs_node){.axes = {halving, halving}}, CS_INPUTS(STEP(x, t)));
    }
    return x;
}

static steps add_enlargement(const progress *state, int level, steps x, const steps *skip) {
    cs_builder *builder = state->builder;
    cs_node transposed = cs_doubling(builder, 2, state->network->stem << level);
    transposed.weights = cs_name_of("up%d/transition", level);
    for (int t = -x.reach; t <= x.reach; t++) {
        const int enlarged =
            cs_add_node(builder, "transposed_convolution", name_at(transposed.weights, "", t), transposed,
                        CS_INPUTS(STEP(x, t), STEP(*skip, t)));
        STEP(x, t) = cs_add_concatenation(builder, name_at(cs_name_of("up%d/input", level), "", t),
                                          CS_INPUTS(enlarged, STEP(*skip, t)));
    }
    return x;
}

static void build(cs_builder *builder, const cs_network *network, int input) {
    const int bottom = network->levels - 1, middle = network->window / 2;
    progress state = {builder, network, network->blocks[bottom]};
    for (int i = 0; i < bottom; i++)
        state.units_left += 2 * network->blocks[i];

    steps skips[CS_MAX_LEVELS], x = {.reach = CS_MIN(middle, state.units_left)};
    for (int t = -x.reach; t <= x.reach; t++) {
        const cs_node step = {.first_channel = (middle + t) * network->channels,
                              .channels = network->channels};
        STEP(x, t) =
            cs_add_node(builder, "slice", name_at(cs_name_of("input"), "", t), step, CS_INPUTS(input));
    }
    for (int i = 0; i < bottom; i++) {
        skips[i] = add_level(&state, cs_name_of("down%d", i), x, i);
        x = add_pooling(builder, i, skips[i]);
    }
    x = add_level(&state, cs_name_of("bottleneck"), x, bottom);
    for (int i = bottom - 1; i >= 0; i--)
        x = add_level(&state, cs_name_of("up%d", i), add_enlargement(&state, i, x, &skips[i]), i);
    cs_add_convolution(builder, cs_name_of("head"), STEP(x, 0), 1, 1, network->classes);
}

const cs_architecture cs_unet3d = {.set_defaults = set_defaults, .build = build};
