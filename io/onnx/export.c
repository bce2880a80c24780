// Each of climseg's operations in ONNX's operators. Sizes come from Shape, so the graph holds for every grid.
#include "config.h"
#include "core/base/memory.h"
#include "io/file/files.h"
#include "io/onnx/description.h"
#include "io/onnx/graph_writer.h"
#include "io/onnx/onnx.h"

#include <math.h>
#include <string.h>

// The first whose Pad wraps.
enum { IR_VERSION = 9, OPERATOR_SET = 19 };

enum { NEAREST, BILINEAR, CORNERS_ALIGNED };

typedef struct {
    cs_graph_writer writer;
    const cs_model *model;
    const char **parameters;  // their initializers, once written
    const char **as_pictures; // the same as (1, channels, 1, 1)
    const cs_node *node;
    const char *inputs[CS_MAX_NODE_INPUTS];
} exporter;

#define NODE(op_type, ...) cs_write_node(&self->writer, op_type, CS_NAMES(__VA_ARGS__))
#define LIST(...) cs_write_list(&self->writer, CS_NUMBERS(__VA_ARGS__))
#define BOTH(field) self->node->axes[CS_ROWS].field, self->node->axes[CS_COLUMNS].field

// Filters get four axes, also that of a dense layer.
static const char *parameter(exporter *self, int role) {
    const int index = self->node->parameters[role];
    const cs_parameter *known = &self->model->definition.parameters[index];
    int64_t dims[4] = {1, 1, 1, 1};
    for (int axis = 0; axis < known->rank; axis++)
        dims[axis] = known->shape[axis];
    if (!self->parameters[index])
        self->parameters[index] =
            cs_write_floats(&self->writer, known->name, self->model->parameters + known->offset, dims,
                            cs_is_filter(known) ? 4 : 1);
    return self->parameters[index];
}

static const char *along_channels(exporter *self, int role) {
    const char **name = &self->as_pictures[self->node->parameters[role]];
    if (!*name) {
        const char *vector = parameter(self, role);
        *name = NODE("Reshape", vector, LIST(1, -1, 1, 1));
    }
    return *name;
}

// A list of the lengths of the axes from `first` to before `end`.
static const char *sides_of(exporter *self, const char *tensor, int first, int end) {
    const char *sides = NODE("Shape", tensor);
    cs_write_whole(&self->writer, "start", first);
    cs_write_whole(&self->writer, "end", end);
    return sides;
}

static const char *along(exporter *self, const char *output, int axis) {
    cs_write_whole(&self->writer, "axis", axis);
    return output;
}

// Both are lists of rows and columns.
static const char *pad_zeros(exporter *self, const char *x, const char *before, const char *after) {
    const char *none = LIST(0, 0);
    return NODE("Pad", x, along(self, NODE("Concat", none, before, none, after), 0));
}

static const char *wrapped_input(exporter *self) {
    int64_t pads[8] = {0}, sum = 0;
    for (int i = 0; i < CS_AXES; i++) {
        const cs_axis *axis = &self->node->axes[i];
        sum += pads[2 + i] = axis->wraps ? axis->before : 0;
        sum += pads[6 + i] = axis->wraps ? axis->after : 0;
    }
    if (sum == 0)
        return self->inputs[0];
    const char *padded = NODE("Pad", self->inputs[0], cs_write_list(&self->writer, pads, CS_COUNT(pads)));
    cs_write_text(&self->writer, "mode", "wrap");
    return padded;
}

static const char *with_window(exporter *self, const char *output, bool pads) {
    int64_t zeros[2 * CS_AXES];
    for (int i = 0; i < CS_AXES; i++) {
        const cs_axis *axis = &self->node->axes[i];
        zeros[i] = pads && !axis->wraps ? axis->before : 0;
        zeros[CS_AXES + i] = pads && !axis->wraps ? axis->after : 0;
    }
    cs_write_wholes(&self->writer, "kernel_shape", CS_NUMBERS(BOTH(kernel)));
    cs_write_wholes(&self->writer, "strides", CS_NUMBERS(BOTH(stride)));
    cs_write_wholes(&self->writer, "dilations", CS_NUMBERS(BOTH(dilation)));
    cs_write_wholes(&self->writer, "pads", zeros, CS_COUNT(zeros));
    return output;
}

static const char *filtered(exporter *self, const char *op_type, const char *x, bool whole) {
    const bool biased = whole && self->node->bias;
    const char *inputs[3] = {x, parameter(self, 0)};
    inputs[2] = biased ? parameter(self, 1) : NULL;
    const char *output = cs_write_node(&self->writer, op_type, inputs, 2 + biased);
    cs_write_whole(&self->writer, "group", self->node->groups);
    return with_window(self, output, whole);
}

static const char *write_convolution(exporter *self) {
    return filtered(self, "Conv", wrapped_input(self), true);
}

// So many rows and columns from those on, with zeros where `x` has too few.
static const char *cut(exporter *self, const char *x, int row, int column, const char *size) {
    const char *none = LIST(0, 0), *first = LIST(row, column), *end = NODE("Add", first, size);
    const char *lacking = NODE("Max", NODE("Sub", end, sides_of(self, x, 2, 4)), none);
    const char *padded = pad_zeros(self, x, none, lacking);
    return NODE("Slice", padded, first, end, LIST(2, 3));
}

// Pads the columns to whole laps of the circle, which start where its first column lies, and sums the laps.
static const char *coil(exporter *self, const char *x, const char *size) {
    const char *zero = LIST(0), *one = LIST(1);
    const char *rows = NODE("Gather", size, zero), *circle = NODE("Gather", size, one),
               *all = sides_of(self, x, 3, 4);
    x = cut(self, x, self->node->axes[CS_ROWS].before, 0, along(self, NODE("Concat", rows, all), 0));
    const char *left = NODE("Mod", LIST(-self->node->axes[CS_COLUMNS].before), circle);
    const char *right = NODE("Mod", NODE("Neg", NODE("Add", left, all)), circle);
    const char *before = along(self, NODE("Concat", zero, left), 0);
    x = pad_zeros(self, x, before, along(self, NODE("Concat", zero, right), 0));
    x = NODE("Reshape", x, along(self, NODE("Concat", LIST(0, 0, 0, -1), circle), 0));
    x = NODE("ReduceSum", x, LIST(3));
    cs_write_whole(&self->writer, "keepdims", 0);
    return x;
}

static const char *write_transposed(exporter *self) {
    const cs_axis *rows = &self->node->axes[CS_ROWS], *columns = &self->node->axes[CS_COLUMNS];
    const bool sized = self->node->inputs > 1, plain = !sized && !columns->wraps;
    const char *x = filtered(self, "ConvTranspose", self->inputs[0], plain);
    if (plain)
        return x;
    const char *size = sides_of(self, sized ? self->inputs[1] : x, 2, 4);
    if (!sized)
        size = NODE("Sub", size, LIST(rows->before + rows->after, columns->before + columns->after));
    x = columns->wraps ? coil(self, x, size) : cut(self, x, rows->before, columns->before, size);
    return self->node->bias ? NODE("Add", x, along_channels(self, 1)) : x;
}

static const char *write_pad_or_cut(exporter *self) {
    const char *x = self->inputs[0];
    if (self->node->inputs > 1)
        return cut(self, x, 0, 0, sides_of(self, self->inputs[1], 2, 4));
    const char *opposite = NODE("Neg", sides_of(self, x, 2, 4));
    const char *lacking = NODE("Mod", opposite, LIST(BOTH(stride)));
    return pad_zeros(self, x, LIST(0, 0), lacking);
}

static const char *write_max_pool(exporter *self) {
    return with_window(self, NODE("MaxPool", wrapped_input(self)), true);
}

static const char *write_average_pool(exporter *self) {
    const char *output = with_window(self, NODE("AveragePool", wrapped_input(self)), true);
    cs_write_whole(&self->writer, "count_include_pad", self->node->mode);
    return output;
}

// Resize finds the nearest pixel in floats, and so can miss it where the ratio of the sizes is not exact.
static const char *pick_nearest(exporter *self, const char *x, int axis) {
    const char *from = sides_of(self, x, axis, axis + 1);
    const char *to = NODE("Squeeze", sides_of(self, self->inputs[1], axis, axis + 1));
    const char *zero = cs_write_scalar(&self->writer, 0);
    const char *places = NODE("Range", zero, to, cs_write_scalar(&self->writer, 1));
    return along(self, NODE("Gather", x, NODE("Div", NODE("Mul", places, from), to)), axis);
}

static const char *write_resize(exporter *self) {
    static const char *const PLACES[] = {"asymmetric", "half_pixel", "align_corners"};
    const cs_node *node = self->node;
    const char *x = self->inputs[0];
    if (node->inputs > 1 && node->mode == NEAREST)
        return pick_nearest(self, pick_nearest(self, x, 2), 3);
    if (node->inputs > 1) {
        const char *size = sides_of(self, self->inputs[1], 2, 4);
        x = NODE("Resize", x, "", "", along(self, NODE("Concat", LIST(1, node->channels), size), 0));
    } else {
        float *scales = cs_onnx_take(&self->writer.pool, 4, sizeof *scales);
        for (int axis = 0; axis < 4; axis++)
            scales[axis] = axis < 2 ? 1 : (float)node->axes[axis - 2].stride;
        x = NODE("Resize", x, "", cs_write_floats(&self->writer, NULL, scales, CS_NUMBERS(4)));
    }
    cs_write_text(&self->writer, "mode", node->mode == NEAREST ? "nearest" : "linear");
    cs_write_text(&self->writer, "nearest_mode", "floor");
    cs_write_text(&self->writer, "coordinate_transformation_mode", PLACES[node->mode]);
    return x;
}

static const char *write_batch_normalisation(exporter *self) {
    const char *inputs[1 + CS_NODE_PARAMETERS] = {self->inputs[0]};
    for (int role = 0; role < CS_NODE_PARAMETERS; role++)
        inputs[1 + role] = parameter(self, role);
    const char *output = cs_write_node(&self->writer, "BatchNormalization", inputs, CS_COUNT(inputs));
    cs_write_real(&self->writer, "epsilon", self->node->epsilon);
    cs_write_real(&self->writer, "momentum", self->node->momentum);
    return output;
}

// It does nothing in a prediction, but comes back with the model for more training.
static const char *write_dropout(exporter *self) {
    float *rate = cs_onnx_take(&self->writer.pool, 1, sizeof *rate);
    *rate = (float)self->node->rate;
    const char *output =
        NODE("Dropout", self->inputs[0], cs_write_floats(&self->writer, NULL, rate, (int64_t[]){0}, 0));
    cs_write_whole(&self->writer, "seed", self->node->stream);
    return output;
}

static const char *write_slice(exporter *self) {
    const char *first = LIST(self->node->first_channel),
               *end = LIST(self->node->first_channel + self->node->channels);
    return NODE("Slice", self->inputs[0], first, end, LIST(1));
}

static const char *write_concatenate(exporter *self) {
    return along(self, cs_write_node(&self->writer, "Concat", self->inputs, self->node->inputs), 1);
}

static const char *write_prelu(exporter *self) {
    return NODE("PRelu", self->inputs[0], along_channels(self, 0));
}

static const char *write_parameter(exporter *self) {
    return along_channels(self, 0);
}

// A channel without a range is divided by infinity, since it normalises to 0.
static const char *write_input(exporter *self) {
    const cs_normalization *range = &self->model->info.data.range;
    const int channels = self->node->channels;
    float *low = cs_onnx_take(&self->writer.pool, 2 * (size_t)channels, sizeof *low), *high = low + channels;
    for (int channel = 0; channel < channels; channel++) {
        const bool varies = cs_scaling_of(range, channel).factor > 0;
        low[channel] = isfinite(range->min[channel]) ? range->min[channel] : 0;
        high[channel] = varies ? range->max[channel] : INFINITY;
    }
    const char *min = cs_write_floats(&self->writer, NULL, low, CS_NUMBERS(1, channels, 1, 1));
    const char *span =
        NODE("Sub", cs_write_floats(&self->writer, NULL, high, CS_NUMBERS(1, channels, 1, 1)), min);
    return NODE("Div", NODE("Sub", "fields", min), span);
}

static const struct {
    const char *operation;
    const char *(*write)(exporter *self);
    const char *op_type; // of one without attributes, in place of `write`
} OPERATIONS[] = {
    {"input", write_input, NULL},
    {"parameter", write_parameter, NULL},
    {"convolution", write_convolution, NULL},
    {"dense", write_convolution, NULL},
    {"transposed_convolution", write_transposed, NULL},
    {"batch_normalisation", write_batch_normalisation, NULL},
    {"relu", NULL, "Relu"},
    {"prelu", write_prelu, NULL},
    {"sigmoid", NULL, "Sigmoid"},
    {"dropout", write_dropout, NULL},
    {"add", NULL, "Add"},
    {"multiply", NULL, "Mul"},
    {"concatenate", write_concatenate, NULL},
    {"pad_or_cut", write_pad_or_cut, NULL},
    {"slice", write_slice, NULL},
    {"max_pool", write_max_pool, NULL},
    {"average_pool", write_average_pool, NULL},
    {"global_average_pool", NULL, "GlobalAveragePool"},
    {"resize", write_resize, NULL},
};

static const char *write_layer(exporter *self) {
    for (int i = 0; i < CS_COUNT(OPERATIONS); i++)
        if (strcmp(OPERATIONS[i].operation, self->node->operation.text) == 0)
            return OPERATIONS[i].write ? OPERATIONS[i].write(self)
                                       : cs_write_node(&self->writer, OPERATIONS[i].op_type, self->inputs,
                                                       self->node->inputs);
    return NULL;
}

static bool write_graph(exporter *self, int height, int width, cs_error *error) {
    const cs_definition *definition = &self->model->definition;
    Onnx__Graph *graph = &self->writer.graph;
    const char **results = cs_onnx_take(&self->writer.pool, definition->node_count, sizeof(char *));
    self->parameters = cs_onnx_take(&self->writer.pool, definition->parameter_count, sizeof(char *));
    self->as_pictures = cs_onnx_take(&self->writer.pool, definition->parameter_count, sizeof(char *));
    for (int index = 0; index < definition->node_count; index++) {
        const cs_node *node = self->node = &definition->nodes[index];
        self->writer.layer = node->name.text;
        for (int i = 0; i < node->inputs; i++)
            self->inputs[i] = results[cs_node_inputs(definition, node)[i]];
        results[index] = write_layer(self);
        if (!results[index])
            return cs_fail(error, "layer %s has the operation %s, which ONNX export lacks; convert to .h5",
                           node->name.text, node->operation.text);
    }
    graph->nodes[graph->n_nodes - 1]->outputs[0] = "logits";
    graph->name = "climseg";
    graph->inputs = cs_write_port(&self->writer, "fields", definition->nodes[0].channels, height, width);
    graph->outputs = cs_write_port(&self->writer, "logits", cs_definition_classes(definition), height, width);
    graph->n_inputs = graph->n_outputs = 1;
    return true;
}

static bool save(exporter *self, const char *path, cs_error *error) {
    Onnx__OperatorSet operators = ONNX__OPERATOR_SET__INIT, *sets = &operators;
    Onnx__Model file = ONNX__MODEL__INIT;
    operators.version = OPERATOR_SET;
    file.ir_version = IR_VERSION;
    operators.has_version = file.has_ir_version = true;
    file.producer_name = CS_ONNX_PRODUCER;
    file.producer_version = PACKAGE_VERSION;
    file.graph = &self->writer.graph;
    file.operator_sets = &sets;
    file.n_operator_sets = 1;
    cs_onnx_write_description(&self->model->info, &file, &self->writer.pool);
    const size_t size = onnx__model__get_packed_size(&file);
    if (size > CS_ONNX_MOST_BYTES)
        return cs_fail(error, "%s would be over 2 GiB, which ONNX does not allow; convert to .h5", path);
    uint8_t *bytes = cs_onnx_take(&self->writer.pool, size, 1);
    return cs_replace_file(path, bytes, onnx__model__pack(&file, bytes), error);
}

bool cs_onnx_write(const cs_model *model, int height, int width, const char *path, cs_error *error) {
    if (model->info.network.window)
        return cs_fail(error,
                       "%s: an ONNX model takes one time step, and this one sees %d; convert it to .h5", path,
                       model->info.network.window);
    exporter self = {.writer.graph = ONNX__GRAPH__INIT, .model = model};
    const bool ok = write_graph(&self, height, width, error) && save(&self, path, error);
    cs_graph_writer_free(&self.writer);
    return ok;
}
