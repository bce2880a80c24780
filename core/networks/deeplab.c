// DeepLabv3+ (Chen et al. 2018) as MLPerf HPC's DeepCAM has it: an Xception encoder, a pyramid of dilated
// filters, and a decoder of transposed convolutions. Nodes have the names of the reference's PyTorch modules.
#include "core/networks/architecture.h"

#include <string.h>

enum { COARSEST_STEP = 16, STEM_WIDTH = 32, MIDDLE_WIDTH = 728, LAST_BLOCK = 20, DECODER_WIDTH = 256 };

#define ENCODER "xception_features"
#define POOL "bottleneck.global_avg_pool.global_average_pool"

typedef struct {
    int channels, kernel, stride, dilation, groups; // a 0 is taken for 1
    bool bias;
    cs_initialiser initialiser;
} filter;

static void set_defaults(cs_network *network) {
    network->stem = network->growth = STEM_WIDTH;
    network->filter_size = 3;
    network->levels = 3;
    // Xception's entry, middle and exit flow.
    memcpy(network->blocks, (int[CS_MAX_LEVELS]){3, 16, 1}, sizeof network->blocks);
    network->batchnorm = true;
    network->dropout = 0;
}

static cs_name part(cs_name whole, const char *name) {
    return cs_name_of("%s.%s", whole.text, name);
}

static int convolve(cs_builder *builder, cs_name name, int x, filter shape) {
    const int padding = shape.kernel / 2 * CS_MAX(shape.dilation, 1);
    const cs_axis axis = {shape.kernel, shape.stride, shape.dilation, padding, padding, false};
    cs_node node = {.axes = {axis, axis},
                    .channels = shape.channels,
                    .groups = shape.groups,
                    .bias = shape.bias,
                    .initialiser = shape.initialiser};
    node.axes[CS_COLUMNS].wraps = builder->periodic && shape.kernel > 1;
    return cs_add_node(builder, "convolution", name, node, CS_INPUTS(x));
}

static int normalise(cs_builder *builder, cs_name name, int x) {
    return cs_add_node(builder, "batch_normalisation", part(name, "bn"),
                       (cs_node){.epsilon = 1e-5, .momentum = 0.9}, CS_INPUTS(x));
}

static int rectify(cs_builder *builder, cs_name name, int x) {
    return cs_add_node(builder, "relu", part(name, "relu"), (cs_node){0}, CS_INPUTS(x));
}

static int activate(cs_builder *builder, cs_name name, int x) {
    return rectify(builder, name, normalise(builder, name, x));
}

static int separable(cs_builder *builder, cs_name name, int x, int channels, int stride, int dilation) {
    const int in = cs_channels_of(builder, x);
    x = convolve(builder, part(name, "conv1"), x,
                 (filter){in, 3, stride, dilation, .groups = in, .initialiser = CS_HE_NORMAL});
    return convolve(builder, part(name, "pointwise"), x, (filter){channels, 1, .initialiser = CS_HE_NORMAL});
}

// Three separable convolutions and a shortcut. A block of stride 2 widens in its first, the last block in its
// second.
static int block(cs_builder *builder, int number, int input, int channels, int stride) {
    const cs_name name = cs_name_of(ENCODER ".block%d", number);
    const int in = cs_channels_of(builder, input);
    int x = separable(builder, part(name, "rep.0"), input, stride == 2 ? channels : in, 1, 1),
        shortcut = input;
    x = activate(builder, part(name, "rep.1"), x);
    x = separable(builder, part(name, "rep.3"), x, channels, 1, 1);
    if (channels == in) {
        x = activate(builder, part(name, "rep.4"), x);
        x = separable(builder, part(name, "rep.6"), x, channels, 1, 1);
        x = normalise(builder, part(name, "rep.7"), x);
    } else {
        x = normalise(builder, part(name, "rep.4"), x);
        x = separable(builder, part(name, "rep.5"), x, channels, stride, 1);
        shortcut = convolve(builder, part(name, "skip"), input,
                            (filter){channels, 1, stride, .initialiser = CS_HE_NORMAL});
        shortcut = normalise(builder, part(name, "skipbn"), shortcut);
    }
    x = cs_add_node(builder, "add", part(name, "sum"), (cs_node){0}, CS_INPUTS(x, shortcut));
    return number == LAST_BLOCK ? x : rectify(builder, name, x);
}

// Returns the map at 1/16 of the grid; `side` is the one at 1/4.
static int encoder(cs_builder *builder, int x, int *side) {
    const cs_name name = cs_name_of(ENCODER);
    x = convolve(builder, part(name, "conv1"), x, (filter){STEM_WIDTH, 3, 2, .initialiser = CS_HE_NORMAL});
    x = activate(builder, part(name, "bn1"), x);
    x = convolve(builder, part(name, "conv2"), x, (filter){64, 3, .initialiser = CS_HE_NORMAL});
    x = activate(builder, part(name, "bn2"), x);
    x = *side = block(builder, 1, x, 128, 2);
    x = block(builder, 2, x, 256, 2);
    for (int number = 3; number < LAST_BLOCK; number++)
        x = block(builder, number, x, MIDDLE_WIDTH, number == 3 ? 2 : 1);
    x = block(builder, LAST_BLOCK, x, 1024, 1);
    for (int i = 3; i <= 5; i++) {
        x = separable(builder, cs_name_of(ENCODER ".conv%d", i), x, i < 5 ? 1536 : 2048, 1, 2);
        x = activate(builder, cs_name_of(ENCODER ".bn%d", i), x);
    }
    return x;
}

static int learnt_vector(cs_builder *builder, cs_name name, double initial) {
    return cs_add_node(builder, "parameter", name, (cs_node){.channels = DECODER_WIDTH, .initial = initial},
                       NULL, 0);
}

// One value of each channel for the whole map. Batch normalisation of that could not take a batch of one, so
// the reference has a learnt scale and shift in its place.
static int global_view(cs_builder *builder, int input) {
    const cs_name name = cs_name_of(POOL);
    int x = cs_add_node(builder, "global_average_pool", part(name, "0"), (cs_node){0}, CS_INPUTS(input));
    x = convolve(builder, part(name, "1"), x, (filter){DECODER_WIDTH, 1, .initialiser = CS_TORCH_DEFAULT});
    const int scale = learnt_vector(builder, part(name, "2.weights"), 1);
    x = cs_add_node(builder, "multiply", part(name, "scaled"), (cs_node){0}, CS_INPUTS(x, scale));
    const int shift = learnt_vector(builder, part(name, "2.bias"), 0);
    x = cs_add_node(builder, "add", part(name, "shifted"), (cs_node){0}, CS_INPUTS(x, shift));
    x = rectify(builder, name, x);
    return cs_add_node(builder, "resize", part(name, "spread"), (cs_node){0}, CS_INPUTS(x, input));
}

static int pyramid(cs_builder *builder, int input) {
    enum { DILATED_VIEWS = 4 };
    int views[DILATED_VIEWS + 1];
    for (int i = 0; i < DILATED_VIEWS; i++) {
        const cs_name name = cs_name_of("bottleneck.aspp%d", i + 1);
        const filter shape = {DECODER_WIDTH, i ? 3 : 1, .dilation = 6 * i, .initialiser = CS_HE_NORMAL};
        const int x = convolve(builder, part(name, "atrous_convolution"), input, shape);
        views[i] = activate(builder, part(name, "bn"), x);
    }
    views[DILATED_VIEWS] = global_view(builder, input);
    int x = cs_add_concatenation(builder, cs_name_of("bottleneck.views"), views, CS_COUNT(views));
    x = convolve(builder, cs_name_of("bottleneck.conv"), x,
                 (filter){DECODER_WIDTH, 1, .initialiser = CS_TORCH_DEFAULT});
    return activate(builder, cs_name_of("bottleneck.bn"), x);
}

// PyTorch's padding of 1 with an output padding of 1, which gives exactly twice the size.
static int enlarge(cs_builder *builder, cs_name name, int x, int channels) {
    const cs_axis axis = {.kernel = 3, .stride = 2, .before = 1};
    cs_node node = {.axes = {axis, axis}, .channels = channels, .initialiser = CS_TORCH_DEFAULT};
    node.axes[CS_COLUMNS].wraps = builder->periodic;
    return cs_add_node(builder, "transposed_convolution", name, node, CS_INPUTS(x));
}

static int decoder(cs_builder *builder, int x, int side, int classes) {
    const cs_name name = cs_name_of("upsample");
    const filter wide = {DECODER_WIDTH, 3, .initialiser = CS_TORCH_DEFAULT};
    x = activate(builder, part(name, "deconv1.1"),
                 enlarge(builder, part(name, "deconv1.0"), x, DECODER_WIDTH));
    x = activate(builder, part(name, "deconv1.4"),
                 enlarge(builder, part(name, "deconv1.3"), x, DECODER_WIDTH));
    side = convolve(builder, cs_name_of("conv2"), side, (filter){48, 1, .initialiser = CS_TORCH_DEFAULT});
    side = activate(builder, cs_name_of("bn2"), side);
    x = cs_add_concatenation(builder, part(name, "input"), CS_INPUTS(x, side));
    x = activate(builder, part(name, "conv1.1"), convolve(builder, part(name, "conv1.0"), x, wide));
    x = activate(builder, part(name, "conv1.4"), convolve(builder, part(name, "conv1.3"), x, wide));
    x = convolve(builder, part(name, "conv1.6"), x,
                 (filter){DECODER_WIDTH, 1, .bias = true, .initialiser = CS_TORCH_DEFAULT});
    x = activate(builder, part(name, "deconv2.1"),
                 enlarge(builder, part(name, "deconv2.0"), x, DECODER_WIDTH));
    return enlarge(builder, part(name, "last_deconv.0"), x, classes);
}

static void build(cs_builder *builder, const cs_network *network, int input) {
    const cs_node whole_steps = {
        .axes = {{.stride = COARSEST_STEP}, {.stride = COARSEST_STEP, .wraps = builder->periodic}}};
    int side, x = cs_add_node(builder, "pad_or_cut", cs_name_of("padded"), whole_steps, CS_INPUTS(input));
    x = pyramid(builder, encoder(builder, x, &side));
    x = decoder(builder, x, side, network->classes);
    cs_add_node(builder, "pad_or_cut", cs_name_of("logits"), (cs_node){0}, CS_INPUTS(x, input));
}

const cs_architecture cs_deeplab = {
    .set_defaults = set_defaults, .build = build, .fixed = true, .channels = 0xFFFF};
