#include "src/engine/check_cases.h"

#include "core/networks/network.h"

static const double DROPOUT = 0.25;

static int dense_block(cs_builder *builder, const cs_check_case *check, int stem) {
    return cs_add_dense_block(builder, cs_name_of("subject"), stem, check->kernel, check->growth,
                              check->layers, false);
}

static int stride_2(cs_builder *builder, const cs_check_case *check, int stem) {
    int x = cs_add_dense_block(builder, cs_name_of("other"), stem, 1, check->growth, check->layers, true);
    x = cs_add_unit(builder, cs_name_of("subject"), x, 1, 2, cs_channels_of(builder, x));
    return cs_add_transposed(builder, cs_name_of("up"), x, 3, 8, stem);
}

static int transposed(cs_builder *builder, const cs_check_case *check, int stem) {
    int x = cs_add_unit(builder, cs_name_of("down"), stem, 1, 2, check->channels);
    x = cs_add_dense_block(builder, cs_name_of("other"), x, 1, check->growth, check->layers, false);
    return cs_add_transposed(builder, cs_name_of("subject"), x, check->kernel, check->channels, stem);
}

// Named after its operation.
static int add(cs_builder *builder, const char *operation, cs_node node, const int *inputs, int count) {
    return cs_add_node(builder, operation, cs_name_of("%s%d", operation, builder->definition.node_count),
                       node, inputs, count);
}

static int max_pool(cs_builder *builder, const cs_check_case *check, int stem) {
    const int x = add(builder, "max_pool", cs_window(builder, check->kernel, 2), CS_INPUTS(stem));
    return cs_add_transposed(builder, cs_name_of("up"), x, 3, 8, stem);
}

// A second reader of its input keeps it from being fused, and resizing brings back the stem's size.
static int one_node(cs_builder *builder, const cs_check_case *check, int stem) {
    const cs_node node = {.axes = {check->rows, check->columns},
                          .channels = check->growth,
                          .groups = check->groups,
                          .bias = check->groups == 0,
                          .first_channel = 5,
                          .mode = check->mode,
                          .stream = 7,
                          .epsilon = 1e-5,
                          .momentum = 0.9,
                          .rate = 0.4};
    int x = cs_add_convolution(builder, cs_name_of("before"), stem, 1, 1, check->channels);
    const int other = add(builder, "sigmoid", (cs_node){0}, CS_INPUTS(x));
    x = cs_add_node(builder, check->operation, cs_name_of("subject"), node, CS_INPUTS(x));
    x = add(builder, "resize", (cs_node){.mode = 1}, CS_INPUTS(x, stem));
    return cs_add_concatenation(builder, cs_name_of("both"), CS_INPUTS(x, other));
}

// The filter between the two carries the padding into the pixels that stay.
static int padded(cs_builder *builder, const cs_check_case *check, int stem) {
    int x = add(builder, "pad_or_cut", (cs_node){.axes = {check->rows, check->columns}}, CS_INPUTS(stem));
    x = cs_add_convolution(builder, cs_name_of("first"), x, 3, 1, check->growth);
    x = cs_add_convolution(builder, cs_name_of("second"), x, 3, 1, check->growth);
    return add(builder, "pad_or_cut", (cs_node){0}, CS_INPUTS(x, stem));
}

static int gate(cs_builder *builder, const cs_check_case *check, int stem) {
    int x = add(builder, "global_average_pool", (cs_node){0}, CS_INPUTS(stem));
    x = add(builder, "dense", (cs_node){.channels = check->growth, .bias = true}, CS_INPUTS(x));
    x = add(builder, "relu", (cs_node){0}, CS_INPUTS(x));
    x = add(builder, "dense", (cs_node){.channels = check->channels, .bias = true}, CS_INPUTS(x));
    x = add(builder, "sigmoid", (cs_node){0}, CS_INPUTS(x));
    return add(builder, "multiply", (cs_node){0}, CS_INPUTS(stem, x));
}

static int sums(cs_builder *builder, const cs_check_case *check, int stem) {
    const int plane = cs_add_convolution(builder, cs_name_of("plane"), stem, 1, 1, 1);
    const int offsets = add(builder, "parameter", (cs_node){.channels = check->channels}, NULL, 0);
    const int factor = add(builder, "parameter", (cs_node){.channels = 1}, NULL, 0);
    int x = add(builder, "add", (cs_node){0}, CS_INPUTS(plane, stem));
    x = add(builder, "add", (cs_node){0}, CS_INPUTS(x, offsets));
    x = cs_add_concatenation(builder, cs_name_of("joined"), CS_INPUTS(x, plane, stem));
    return add(builder, "multiply", (cs_node){0}, CS_INPUTS(factor, x));
}

static int shared(cs_builder *builder, const cs_check_case *check, int stem) {
    cs_node node = cs_window(builder, 3, 1);
    node.weights = cs_name_of("subject");
    node.channels = check->channels;
    node.bias = true;
    int x = add(builder, "convolution", node, CS_INPUTS(stem));
    x = add(builder, "sigmoid", (cs_node){0}, CS_INPUTS(x));
    return add(builder, "convolution", node, CS_INPUTS(x));
}

#define LARC(optimizer, mode)                                                                                \
    { optimizer, true, mode, 0.01, 0 }
#define PLAIN(optimizer)                                                                                     \
    { optimizer, false, CS_LARC_CLIP, 0.01, 0.05 }

// clang-format off
const cs_check_case cs_check_cases[] = {
    // name                               subject        k  layers channels growth grid samples
    {"convolution 1x1",                   dense_block,    1, 1, 20, 24,  7,  9, 1, .loss = CS_LOSS_CE},
    {"convolution 3x3",                   dense_block,    3, 1, 16, 16, 12, 16, 1, .loss = CS_LOSS_CE},
    {"convolution 3x3, odd sizes",        dense_block,    3, 1,  7,  5, 13, 31, 2, .loss = CS_LOSS_CE},
    {"convolution 3x3, wide",             dense_block,    3, 1, 72, 56,  6,  7, 1, .loss = CS_LOSS_CE},
    {"convolution 3x3, one pixel",        dense_block,    3, 2,  8,  8,  1,  1, 2, .periodic = true},
    {"convolution 5x5",                   dense_block,    5, 1, 16, 32, 11, 13, 1, .brief = true},
    {"convolution 5x5, periodic",         dense_block,    5, 2,  6,  9,  9,  2, 1, .periodic = true},
    {"convolution 7x7, periodic",         dense_block,    7, 2,  5,  4, 10, 11, 1, .periodic = true},
    {"dense block 3x3",                   dense_block,    3, 4, 24, 16,  9, 14, 1, .loss = CS_LOSS_WEIGHTED},
    {"dense block 3x3, many tiles",       dense_block,    3, 2,  4,  3, 45, 75, 1, .periodic = true},
    {"dense block 5x5",                   dense_block,    5, 3, 10, 18,  9, 10, 1, .loss = CS_LOSS_WEIGHTED},
    {"batch normalisation",               dense_block,    3, 2, 12, 10,  9, 11, 3, .batchnorm = true, .brief = true},
    {"stride 2",                          stride_2,       1, 2, 16, 16,  8, 12, 1, .loss = CS_LOSS_CE},
    {"stride 2, odd sizes",               stride_2,       1, 2, 11,  6, 21, 27, 2, .batchnorm = true},
    {"transposed 3x3",                    transposed,     3, 2, 16, 16,  8, 12, 1, .loss = CS_LOSS_CE},
    {"transposed 3x3, odd sizes",         transposed,     3, 2,  9,  7, 21, 27, 2, .loss = CS_LOSS_CE},
    {"transposed 3x3, periodic",          transposed,     3, 1,  8,  8,  7, 10, 1, .periodic = true},
    {"transposed 3x3, periodic, odd",     transposed,     3, 2,  8,  8,  6,  9, 1, .periodic = true},
    {"transposed 2x2",                    transposed,     2, 1, 18, 20,  9, 12, 1, .loss = CS_LOSS_CE},
    {"transposed 2x2, periodic, odd",     transposed,     2, 1,  8,  8,  6,  9, 1, .periodic = true},
    {"max pooling",                       max_pool,       2, 1, 19,  0,  9, 11, 2, .loss = CS_LOSS_CE},
    {"loss focal",                        dense_block,    1, 1,  4,  4, 17, 19, 2, .loss = CS_LOSS_FOCAL},
    {"loss jaccard",                      dense_block,    1, 1,  4,  4, 17, 19, 2, .loss = CS_LOSS_JACCARD},
    {"loss ce-dice, 16 classes",          dense_block,    1, 1,  4,  4, 17, 19, 2, .loss = CS_LOSS_CE_DICE, .classes = 16},
    {"optimiser Momentum",                dense_block,    3, 1,  8,  8,  6,  7, 1, .optimizer = PLAIN(CS_MOMENTUM)},
    {"optimiser RMSProp",                 dense_block,    3, 1,  8,  8,  6,  7, 1, .optimizer = PLAIN(CS_RMSPROP)},
    {"optimiser AdamW",                   dense_block,    3, 1,  8,  8,  6,  7, 1, .optimizer = PLAIN(CS_ADAMW)},
    {"optimiser LAMB",                    dense_block,    3, 1,  8,  8,  6,  7, 1, .optimizer = PLAIN(CS_LAMB)},
    {"optimiser LARC-SGD, clip-lr",       dense_block,    3, 1,  8,  8,  6,  7, 1, .optimizer = LARC(CS_SGD, CS_LARC_CLIP_LR)},
    {"optimiser LARC-SGD, scale",         dense_block,    3, 1,  8,  8,  6,  7, 1, .optimizer = LARC(CS_SGD, CS_LARC_SCALE)},
    {"whole step, Tiramisu, LARC-Adam",   NULL,           3, 2, 16,  8, 11, 14, 2, .optimizer = LARC(CS_ADAM, CS_LARC_CLIP), .brief = true},
    {"whole step, U-Net, LARC-RMSProp",   NULL,           3, 1,  8,  0, 11, 14, 1, .optimizer = LARC(CS_RMSPROP, CS_LARC_CLIP), .brief = true, .kind = 1},
    // An axis is {kernel, stride, dilation, before, after, wraps}.
    {"convolution 2x5, uneven",           one_node,       0, 0, 10, 12, 13, 11, 2, .operation = "convolution", .rows = {2, 1, 1, 0, 1, 0}, .columns = {5, 1, 1, 3, 0, 0}},
    {"convolution, strides",              one_node,       0, 0, 16, 24, 13, 11, 2, .operation = "convolution", .rows = {3, 2, 1, 1, 1, 0}, .columns = {3, 3, 1, 1, 1, 0}},
    {"convolution, dilated",              one_node,       0, 0, 16, 16, 13, 11, 2, .operation = "convolution", .rows = {3, 1, 2, 2, 2, 0}, .columns = {3, 1, 4, 4, 4, 0}},
    {"convolution, both axes wrap",       one_node,       0, 0,  9,  7, 13, 11, 2, .operation = "convolution", .rows = {3, 2, 1, 1, 1, 1}, .columns = {3, 1, 2, 2, 2, 1}},
    {"convolution, depthwise",            one_node,       0, 0, 19, 19, 13, 11, 2, .operation = "convolution", .rows = {3, 1, 2, 2, 2, 1}, .columns = {3, 1, 2, 2, 2, 1}, .groups = 19},
    {"convolution, 2 groups",             one_node,       0, 0, 16, 32, 13, 11, 2, .operation = "convolution", .rows = {3, 1, 1, 1, 1, 0}, .columns = {3, 1, 1, 1, 1, 0}, .groups = 2},
    {"convolution, 3 odd groups",         one_node,       0, 0,  9,  6, 13, 11, 2, .operation = "convolution", .rows = {3, 2, 1, 1, 1, 0}, .columns = {3, 2, 1, 1, 1, 0}, .groups = 3},
    {"transposed 4x3, padded, dilated",   one_node,       0, 0,  9, 10, 13, 11, 2, .operation = "transposed_convolution", .rows = {4, 2, 1, 1, 1, 0}, .columns = {3, 3, 2, 2, 1, 0}},
    {"dense layer",                       one_node,       0, 0, 20, 12, 13, 11, 2, .operation = "dense"},
    {"batch normalisation alone",         one_node,       0, 0, 11,  0, 13, 11, 3, .operation = "batch_normalisation"},
    {"ReLU alone",                        one_node,       0, 0, 11,  0, 13, 11, 2, .operation = "relu"},
    {"PReLU",                             one_node,       0, 0, 19,  0, 13, 11, 2, .operation = "prelu"},
    {"sigmoid",                           one_node,       0, 0, 11,  0, 13, 11, 2, .operation = "sigmoid"},
    {"dropout alone",                     one_node,       0, 0, 11,  0, 13, 11, 2, .operation = "dropout"},
    {"slice",                             one_node,       0, 0, 21, 10, 13, 11, 2, .operation = "slice"},
    {"max pooling 3x3",                   one_node,       0, 0, 11,  0, 13, 11, 2, .operation = "max_pool", .rows = {3, 2, 1, 1, 1, 0}, .columns = {3, 2, 1, 1, 1, 1}},
    {"average pooling",                   one_node,       0, 0, 11,  0, 13, 11, 2, .operation = "average_pool", .rows = {3, 2, 1, 1, 1, 0}, .columns = {2, 1, 1, 0, 1, 0}},
    {"average pooling, with padding",     one_node,       0, 0, 11,  0, 13, 11, 2, .operation = "average_pool", .rows = {3, 2, 1, 1, 1, 0}, .columns = {3, 2, 1, 1, 1, 1}, .mode = 1},
    {"resize, nearest",                   one_node,       0, 0, 11,  0, 13, 11, 2, .operation = "resize", .rows = {1, 2, 1, 0, 0, 0}, .columns = {1, 3, 1, 0, 0, 0}},
    {"resize, bilinear",                  one_node,       0, 0, 11,  0, 13, 11, 2, .operation = "resize", .rows = {1, 2, 1, 0, 0, 0}, .columns = {1, 3, 1, 0, 0, 0}, .mode = 1},
    {"resize, corners aligned",           one_node,       0, 0, 11,  0, 13, 11, 2, .operation = "resize", .rows = {1, 2, 1, 0, 0, 0}, .columns = {1, 3, 1, 0, 0, 0}, .mode = 2},
    {"global pooling, multiply",          gate,           0, 0, 20,  5, 13, 11, 2, .loss = CS_LOSS_CE},
    {"add, broadcast, concatenate",       sums,           0, 0, 12,  0, 13, 11, 2, .loss = CS_LOSS_CE},
    {"shared weights",                    shared,         0, 0, 12,  0, 13, 11, 2, .loss = CS_LOSS_CE},
    {"pad and cut",                       padded,         0, 0, 11,  6, 13, 11, 2, .rows = {.stride = 4}, .columns = {.stride = 7}},
    {0},
};
// clang-format on

// A stem stands before the subject, so that the gradient by its input is checked through the stem's filter.
bool cs_check_case_define(const cs_check_case *check, cs_definition *definition, cs_error *error) {
    const cs_network network = {.kind = check->kind,
                                .channels = 3,
                                .classes = check->classes ? check->classes : 3,
                                .stem = check->channels,
                                .growth = CS_MAX(check->growth, 1),
                                .filter_size = check->kernel,
                                .levels = 2,
                                .blocks = {1, check->layers},
                                .batchnorm = check->batchnorm,
                                .periodic = check->periodic,
                                .dropout = DROPOUT};
    if (!check->subject)
        return cs_network_define(definition, &network, error);
    cs_builder builder = {.batchnorm = check->batchnorm, .periodic = check->periodic, .dropout = DROPOUT};
    const int stem = cs_add_unit(&builder, cs_name_of("stem"), cs_add_input(&builder, network.channels), 3, 1,
                                 check->channels);
    cs_add_convolution(&builder, cs_name_of("head"), check->subject(&builder, check, stem), 1, 1,
                       network.classes);
    return cs_builder_finish(&builder, definition, error);
}
