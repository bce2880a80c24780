#include "tests/engine/random_graph.h"

#include "core/base/random.h"
#include "core/base/world.h"
#include "core/net/lower.h"
#include "core/net/partition.h"
#include "core/networks/builder.h"
#include "cpu/reference/reference.h"

#include <stdlib.h>

enum { MOST_STEPS = 7, MOST_VALUES = 40000 };

typedef struct {
    cs_builder builder;
    cs_random random;
    bool ring;
    int earlier[MOST_STEPS + 2], steps; // the results so far
} drawing;

static int between(drawing *self, int least, int most) {
    return least + (int)cs_random_below(&self->random, most - least + 1);
}

static cs_name next_name(const drawing *self) {
    return cs_name_of("node%d", self->builder.definition.node_count);
}

static int add(drawing *self, const char *operation, cs_node node, const int *inputs, int count) {
    return cs_add_node(&self->builder, operation, next_name(self), node, inputs, count);
}

static int channels_of(const drawing *self, int node) {
    return cs_channels_of(&self->builder, node);
}

static cs_node any_window(drawing *self, bool pools) {
    cs_node node = {0};
    for (int i = 0; i < CS_AXES; i++) {
        cs_axis *axis = &node.axes[i];
        axis->kernel = between(self, 1, 4);
        axis->stride = between(self, 0, 1) ? 1 : between(self, 2, 3);
        axis->dilation = pools || between(self, 0, 1) ? 1 : between(self, 2, 4);
        axis->before = between(self, 0, cs_axis_span(axis) - pools);
        axis->after = between(self, 0, 1) ? axis->before : between(self, 0, cs_axis_span(axis) - pools);
        axis->wraps = (i == CS_COLUMNS || self->ring) && between(self, 0, 1);
    }
    return node;
}

static int convolve(drawing *self, int x) {
    cs_node node = any_window(self, false);
    const int in = channels_of(self, x);
    node.groups = between(self, 0, 1) ? 1 : between(self, 0, 1) ? in : between(self, 2, 4);
    while (in % node.groups)
        node.groups--;
    node.channels = node.groups * (node.groups == in     ? between(self, 1, 2)
                                   : between(self, 0, 2) ? between(self, 1, 7)
                                                         : 8);
    node.bias = between(self, 0, 1);
    return add(self, "convolution", node, CS_INPUTS(x));
}

static int convolve_twice(drawing *self, int x) {
    cs_node node = cs_window(&self->builder, 3, 1);
    node.axes[CS_ROWS].wraps = self->ring;
    node.weights = next_name(self);
    node.channels = channels_of(self, x);
    node.bias = true;
    x = add(self, "convolution", node, CS_INPUTS(x));
    node.axes[CS_COLUMNS].dilation = between(self, 1, 2);
    return add(self, between(self, 0, 2) ? "convolution" : "transposed_convolution", node, CS_INPUTS(x));
}

static int any_earlier(drawing *self) {
    return self->earlier[between(self, 0, self->steps - 1)];
}

static int transpose(drawing *self, int x) {
    cs_node node = any_window(self, false);
    node.axes[CS_ROWS].wraps = false;
    node.channels = between(self, 1, 10);
    node.bias = between(self, 0, 1);
    const int inputs[] = {x, any_earlier(self)};
    return add(self, "transposed_convolution", node, inputs, between(self, 1, 2));
}

static int resized_like(drawing *self, int x, int like) {
    return add(self, "resize", (cs_node){.mode = between(self, 0, 2)}, CS_INPUTS(x, like));
}

static int enlarge(drawing *self, int x) {
    cs_node node = {.mode = between(self, 0, 2)};
    for (int axis = 0; axis < CS_AXES; axis++)
        node.axes[axis].stride = between(self, 1, 2);
    return add(self, "resize", node, CS_INPUTS(x));
}

static int pool(drawing *self, int x) {
    cs_node node = any_window(self, true);
    node.mode = between(self, 0, 1);
    return add(self, between(self, 0, 1) ? "max_pool" : "average_pool", node, CS_INPUTS(x));
}

static int normalise(drawing *self, int x) {
    const double epsilon = between(self, 0, 1) ? 1e-2 : 1e-3;
    return add(self, "batch_normalisation",
               (cs_node){.epsilon = epsilon, .momentum = between(self, 5, 9) / 10.0}, CS_INPUTS(x));
}

static int activate(drawing *self, int x) {
    const char *const operations[] = {"relu", "prelu", "sigmoid", "dropout"};
    const cs_node node = {.rate = 0.3, .stream = between(self, 0, 99)};
    return add(self, operations[between(self, 0, 3)], node, CS_INPUTS(x));
}

static int dense(drawing *self, int x, int channels) {
    return add(self, "dense", (cs_node){.channels = channels, .bias = between(self, 0, 1)}, CS_INPUTS(x));
}

// With a parameter, a global mean, or an earlier result, of as many channels or of one.
static int combine(drawing *self, int x) {
    const int channels = between(self, 0, 2) ? channels_of(self, x) : 1, kind = between(self, 0, 3);
    int other = any_earlier(self);
    if (kind == 0)
        other = add(self, "parameter", (cs_node){.channels = channels, .initial = 0.5}, NULL, 0);
    else if (kind == 1)
        other = activate(
            self, dense(self, add(self, "global_average_pool", (cs_node){0}, CS_INPUTS(other)), channels));
    else
        other = kind == 2 ? resized_like(self, dense(self, other, channels), x) : x;
    const bool first = between(self, 0, 1);
    return add(self, between(self, 0, 1) ? "add" : "multiply", (cs_node){0},
               CS_INPUTS(first ? x : other, first ? other : x));
}

static int concatenate(drawing *self, int x) {
    int other = any_earlier(self);
    if (between(self, 0, 3) == 0)
        other = add(self, "global_average_pool", (cs_node){0}, CS_INPUTS(other));
    other = other == x ? x : resized_like(self, other, x);
    return add(self, "concatenate", (cs_node){0}, CS_INPUTS(other, x));
}

static int slice(drawing *self, int x) {
    cs_node node = {.first_channel = between(self, 0, channels_of(self, x) - 1)};
    node.channels = between(self, 1, channels_of(self, x) - node.first_channel);
    return add(self, "slice", node, CS_INPUTS(x));
}

static int dense_block(drawing *self, int x) {
    const int kernel = 1 + 2 * between(self, 0, 2), growth = between(self, 1, 9),
              layers = between(self, 1, 3);
    return cs_add_dense_block(&self->builder, next_name(self), x, kernel, growth, layers,
                              between(self, 0, 1));
}

// The next four have the patterns that the CPU fuses, and others that only look like them.

static int depthwise(drawing *self, int x, int stride) {
    cs_node node = {
        .groups = channels_of(self, x), .channels = channels_of(self, x), .bias = between(self, 0, 1)};
    for (int i = 0; i < CS_AXES; i++) {
        const int dilation = between(self, 1, 4);
        node.axes[i] = (cs_axis){3,        stride,   dilation,
                                 dilation, dilation, (i == CS_COLUMNS || self->ring) && between(self, 0, 1)};
    }
    return add(self, "convolution", node, CS_INPUTS(x));
}

static int finish(drawing *self, int x) {
    x = between(self, 0, 5) ? normalise(self, x) : x;
    x = between(self, 0, 2) ? add(self, "prelu", (cs_node){0}, CS_INPUTS(x)) : activate(self, x);
    return between(self, 0, 5) ? x : activate(self, x);
}

static int finished_layer(drawing *self, int x) {
    int (*const layers[])(drawing *, int) = {convolve, transpose, dense_block, concatenate};
    return finish(self, between(self, 0, 3) ? layers[between(self, 0, 3)](self, x)
                                            : depthwise(self, x, between(self, 1, 2)));
}

static int gated_views(drawing *self, int input) {
    int x = finish(self, dense(self, input, between(self, 0, 3) ? 16 : between(self, 1, 20)));
    const int near = depthwise(self, x, 1), far = between(self, 0, 5) ? depthwise(self, x, 1) : x;
    x = finish(self, add(self, "concatenate", (cs_node){0}, CS_INPUTS(near, far)));
    const int mean = add(self, "global_average_pool", (cs_node){0}, CS_INPUTS(x));
    const int factor = between(self, 0, 3) ? add(self, "sigmoid", (cs_node){0}, CS_INPUTS(mean)) : x;
    const int gated = add(self, "multiply", (cs_node){0}, CS_INPUTS(x, factor));
    const int others[] = {dense(self, input, channels_of(self, x)), x, mean, gated},
              other = others[between(self, 0, 3)];
    const bool first = between(self, 0, 1);
    x = add(self, "add", (cs_node){0}, CS_INPUTS(first ? gated : other, first ? other : gated));
    return add(self, "add", (cs_node){0}, CS_INPUTS(x, others[0]));
}

static int dilated(drawing *self, int x) {
    const int kernel = between(self, 0, 3) ? 3 : 5, dilation = between(self, 2, 4),
              reach = kernel / 2 * dilation;
    cs_node node = {.channels = between(self, 1, 19), .bias = between(self, 0, 1)};
    for (int i = 0; i < CS_AXES; i++)
        node.axes[i] = (cs_axis){kernel, 1,     dilation,
                                 reach,  reach, (i == CS_COLUMNS || self->ring) && between(self, 0, 1)};
    return add(self, "convolution", node, CS_INPUTS(x));
}

// One that is dilated, has very few outputs, or has sources too deep for one sweep.
static int special_layer(drawing *self, int x) {
    int (*const layers[])(drawing *, int) = {dilated, transpose, dense_block, convolve};
    const int kind = between(self, 0, 3);
    // In a ring, one may wrap round the rows while the other must leave the same margins alone.
    if (kind == 1) {
        const int first = dilated(self, x), second = dilated(self, x);
        return add(self, "concatenate", (cs_node){0}, CS_INPUTS(first, second));
    }
    if (kind >= 2)
        x = dense(self, x, kind == 2 ? between(self, 49, 80) : between(self, 257, 290));
    x = layers[kind >= 2 ? between(self, 0, 3) : 0](self, x);
    return between(self, 0, 1) ? finish(self, x) : x;
}

// Wide enough for Winograd's method.
static int strided_layer(drawing *self, int x) {
    const bool halves = between(self, 0, 1);
    cs_node node = {.channels = between(self, 17, 35), .bias = between(self, 0, 1)};
    for (int i = 0; i < CS_AXES; i++) {
        cs_axis *axis = &node.axes[i];
        *axis = (cs_axis){3, 2, 1, .before = between(self, 0, 3)};
        axis->after = between(self, 0, 2) || axis->before > 1 ? between(self, 0, 2) : 1 - axis->before;
        axis->wraps = (i == CS_COLUMNS || (self->ring && halves)) && between(self, 0, 1);
    }
    int wide = dense(self, x, between(self, 0, 7) ? between(self, 17, 35) : 270);
    if (between(self, 0, 2) == 0)
        wide = add(self, "concatenate", (cs_node){0}, CS_INPUTS(wide, x));
    x = add(self, halves ? "convolution" : "transposed_convolution", node, CS_INPUTS(wide));
    return between(self, 0, 1) ? finish(self, x) : x;
}

static bool define(drawing *self, uint64_t seed, cs_definition *definition) {
    const bool fusable = seed >= FUSABLE_SEEDS, special = seed >= SPECIAL_SEEDS;
    int (*const steps[])(drawing *, int) = {
        convolve,  convolve, convolve, convolve_twice, transpose, enlarge,     pool,  pool,
        normalise, activate, activate, combine,        combine,   concatenate, slice, dense_block};
    self->ring = (between(self, 0, 2) == 0) != special;
    self->builder.periodic = between(self, 0, 1);
    self->builder.batchnorm = between(self, 0, 3) == 0;
    self->builder.dropout = 0.2;
    const int input = self->earlier[self->steps++] = cs_add_input(&self->builder, RANDOM_CHANNELS);
    int x = between(self, 0, 3) ? dense(self, input, between(self, 0, 3) ? between(self, 1, 19) : 16) : input;
    for (int left = between(self, 1, fusable ? 3 : MOST_STEPS); left > 0; left--) {
        self->earlier[self->steps++] = x;
        if (!fusable || left % 3 == 0)
            x = steps[between(self, 0, CS_COUNT(steps) - 1)](self, x);
        else if (seed >= STRIDED_SEEDS)
            x = strided_layer(self, x);
        else
            x = (special ? special_layer : between(self, 0, 1) ? finished_layer : gated_views)(self, x);
    }
    if (between(self, 0, 1))
        dense(self, resized_like(self, x, input), RANDOM_CLASSES);
    else
        resized_like(self, dense(self, x, RANDOM_CLASSES), input);
    return cs_builder_finish(&self->builder, definition, &(cs_error){0});
}

// Batch normalisation of a few values is all rounding.
static bool is_usable(const random_graph *drawn, int parts) {
    cs_graph graph;
    cs_error error;
    bool usable = cs_lower(&graph, &drawn->definition, drawn->height, drawn->width, &error) &&
                  cs_graph_partition(&graph, 0, parts, &error);
    for (const cs_tensor *tensor = graph.tensors; usable && tensor < graph.tensors + graph.tensor_count;
         tensor++)
        usable = tensor->height * tensor->width * tensor->channels <= MOST_VALUES;
    for (const cs_layer *layer = graph.layers; usable && layer < graph.layers + graph.layer_count; layer++)
        usable = layer->gamma == CS_NONE ||
                 graph.tensors[layer->output].height * graph.tensors[layer->output].width >= 12;
    cs_graph_free(&graph);
    return usable;
}

random_graph draw_graph(uint64_t seed, int parts) {
    for (uint64_t attempt = 0;; attempt++) {
        drawing self = {.random.key = cs_random_key(seed, attempt)};
        random_graph drawn = {.height = between(&self, parts, 13 + 3 * parts)};
        drawn.width = between(&self, 1, seed >= FUSABLE_SEEDS ? 45 : 13);
        if (define(&self, seed, &drawn.definition) && is_usable(&drawn, parts))
            return drawn;
        cs_definition_free(&drawn.definition);
    }
}

static cs_deviation compare(cs_backend_factory *create, cs_backend_settings settings, uint64_t seed) {
    random_graph drawn = draw_graph(seed, 1);
    settings.batch = 1 + (int)(seed % 2);
    settings.training = true;
    settings.loss = (cs_loss){CS_LOSS_WEIGHTED, {0.2F, 0.5F, 0.3F}};
    cs_graph graph;
    cs_error error;
    cs_deviation worst = {.gradient_floor = RANDOM_GRADIENT_FLOOR};
    if (!cs_lower(&graph, &drawn.definition, drawn.height, drawn.width, &error))
        cs_abort(&error);
    cs_backend *tested = create(&graph, &settings, &error);
    cs_backend *reference = cs_reference_backend_create(&graph, &settings, &error);
    if (!tested || !reference || !cs_trial_compare(tested, reference, seed, &worst, &error))
        cs_abort(&error);
    tested->destroy(tested);
    settings.training = false;
    tested = create(&graph, &settings, &error);
    if (!tested || !cs_trial_compare(tested, reference, seed, &worst, &error))
        cs_abort(&error);
    tested->destroy(tested);
    reference->destroy(reference);
    cs_graph_free(&graph);
    cs_definition_free(&drawn.definition);
    return worst;
}

static cs_backend *create_unrounded(const cs_graph *graph, const cs_backend_settings *settings,
                                    cs_error *error) {
    cs_backend_settings exact = *settings;
    exact.dtype = CS_FLOAT32;
    return cs_reference_backend_create(graph, &exact, error);
}

void try_random_graph(cs_backend_factory *create, cs_backend_settings settings, uint64_t seed,
                      random_tally *tally) {
    const double tolerances[] = {[CS_FLOAT32] = 1e-4, [CS_FLOAT16] = 2e-2, [CS_BFLOAT16] = 8e-2};
    cs_deviation worst = compare(create, settings, seed);
    // Where 16 bits spoil the reference's own result, as in a sum that cancels, only float32 can tell a
    // fault.
    if (worst.error > tolerances[settings.dtype] &&
        compare(create_unrounded, settings, seed).error > tolerances[settings.dtype]) {
        settings.dtype = CS_FLOAT32;
        worst = compare(create, settings, seed);
    }
    if (worst.error > tolerances[settings.dtype]) {
        printf("%s, seed %ld: %.1e in %s\n", cs_dtype_names[settings.dtype], (long)seed, worst.error,
               worst.where);
        tally->failed++;
    }
    tally->tried++;
    tally->with_gradient += worst.saw_gradient;
}

bool random_graphs_passed(const random_tally *tally) {
    printf("%d of %d graphs disagree; %d have a gradient\n", tally->failed, tally->tried,
           tally->with_gradient);
    return tally->failed == 0 && tally->with_gradient > 0.9 * tally->tried;
}

long random_graph_count(long usual) {
    const char *asked = getenv("CLIMSEG_RANDOM_GRAPHS");
    return asked ? strtol(asked, NULL, 10) : usual;
}

cs_dtype random_precision(long seed) {
    return seed % 5 == 0 ? CS_FLOAT16 : seed % 5 == 1 ? CS_BFLOAT16 : CS_FLOAT32;
}
