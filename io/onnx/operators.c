#include "io/onnx/operators.h"

#include "core/base/numeric.h"
#include "io/onnx/layouts.h"
#include "io/onnx/periodic.h"
#include "io/onnx/pixels.h"
#include "io/onnx/views.h"
#include "io/onnx/windows.h"

#include <string.h>

#define REST (~1U)
#define WINDOW "auto_pad dilations kernel_shape pads strides "
#define ON_CONSTANTS(name, inputs)                                                                           \
    { name, inputs, inputs, 0, "", cs_fold_elementwise, NULL }
#define ARITHMETIC(name)                                                                                     \
    { name, 2, 2, 0, "", cs_fold_elementwise, cs_translate_arithmetic }

// clang-format off
static const cs_onnx_operator OPERATORS[] = {
    {"Conv",               2, 3, REST, WINDOW "group", NULL, cs_translate_conv},
    {"ConvTranspose",      2, 3, REST, WINDOW "group output_padding", NULL, cs_translate_conv_transpose},
    {"MaxPool",            1, 1, 0,    WINDOW "ceil_mode storage_order", NULL, cs_translate_pool},
    {"AveragePool",        1, 1, 0,    WINDOW "ceil_mode count_include_pad", NULL, cs_translate_pool},
    {"GlobalAveragePool",  1, 1, 0,    "", NULL, cs_translate_mean},
    {"ReduceMean",         1, 2, REST, "axes keepdims noop_with_empty_axes", NULL, cs_translate_mean},
    {"Resize",             3, 4, REST, "antialias coordinate_transformation_mode cubic_coeff_a exclude_outside "
                                       "extrapolation_value keep_aspect_ratio_policy mode nearest_mode",
                                       NULL, cs_translate_resize},
    {"Gemm",               2, 3, REST, "alpha beta transA transB", NULL, cs_translate_dense},
    {"MatMul",             2, 2, REST, "", NULL, cs_translate_dense},
    {"BatchNormalization", 5, 5, REST, "epsilon momentum training_mode", NULL, cs_translate_batch_normalisation},
    {"Relu",               1, 1, 0,    "", NULL, cs_translate_relu},
    {"PRelu",              2, 2, REST, "", NULL, cs_translate_prelu},
    {"LeakyRelu",          1, 1, 0,    "alpha", NULL, cs_translate_prelu},
    {"Sigmoid",            1, 1, 0,    "", NULL, cs_translate_sigmoid},
    {"Dropout",            1, 3, REST, "ratio seed", NULL, cs_translate_dropout},
    {"Softmax",            1, 1, 0,    "axis", NULL, cs_translate_softmax},
    {"LogSoftmax",         1, 1, 0,    "axis", NULL, cs_translate_softmax},
    ARITHMETIC("Add"), ARITHMETIC("Sub"), ARITHMETIC("Mul"), ARITHMETIC("Div"),

    {"Concat",             1, CS_MAX_NODE_INPUTS, 0, "axis", cs_fold_concat, cs_translate_concat},
    {"Slice",              3, 5, REST, "", cs_fold_slice, cs_translate_slice},
    {"Split",              1, 2, REST, "axis num_outputs split", NULL, cs_translate_split},
    {"Pad",                2, 4, REST, "mode", NULL, cs_translate_pad},
    {"Gather",             2, 2, REST, "axis", cs_fold_gather, cs_translate_gather},
    {"ReduceSum",          1, 2, REST, "axes keepdims noop_with_empty_axes", NULL, cs_translate_reduce_sum},
    {"ScatterElements",    3, 3, 2,    "axis reduction", NULL, cs_translate_scatter},
    {"ScatterND",          3, 3, 2,    "reduction", NULL, cs_translate_scatter},

    {"Identity",           1, 1, 0,    "", cs_fold_identity, cs_translate_identity},
    {"Cast",               1, 1, 0,    "round_mode saturate to", cs_fold_cast, cs_translate_cast},
    {"CastLike",           2, 2, 0,    "round_mode saturate", cs_fold_cast, cs_translate_cast},
    {"Reshape",            2, 2, REST, "allowzero", cs_fold_reshape, cs_translate_reshape},
    {"Flatten",            1, 1, 0,    "axis", cs_fold_flatten, cs_translate_reshape},
    {"Squeeze",            1, 2, REST, "axes", cs_fold_squeeze, cs_translate_reshape},
    {"Unsqueeze",          1, 2, REST, "axes", cs_fold_unsqueeze, cs_translate_reshape},
    {"Transpose",          1, 1, 0,    "perm", cs_fold_transpose, cs_translate_transpose},
    {"Expand",             2, 2, REST, "", cs_fold_expand, cs_translate_expand},

    {"Constant",           0, 0, 0,    "value value_float value_floats value_int value_ints", cs_fold_constant, NULL},
    {"ConstantOfShape",    1, 1, 0,    "value", cs_fold_filled, NULL},
    {"Shape",              1, 1, 0,    "end start", cs_fold_shape, NULL},
    {"Range",              3, 3, 0,    "", cs_fold_range, NULL},
    {"Mod",                2, 2, 0,    "fmod", cs_fold_elementwise, NULL},
    ON_CONSTANTS("Neg", 1), ON_CONSTANTS("Abs", 1), ON_CONSTANTS("Floor", 1), ON_CONSTANTS("Ceil", 1),
    ON_CONSTANTS("Sqrt", 1), ON_CONSTANTS("Reciprocal", 1), ON_CONSTANTS("Not", 1), ON_CONSTANTS("Pow", 2),
    ON_CONSTANTS("Min", 2), ON_CONSTANTS("Max", 2), ON_CONSTANTS("Equal", 2), ON_CONSTANTS("Less", 2),
    ON_CONSTANTS("Greater", 2), ON_CONSTANTS("Where", 3),
};
// clang-format on

enum { MOST_ATTRIBUTES = 16 };

static bool check_node(const cs_onnx_operator *known, const Onnx__Node *node, cs_error *error) {
    bool complete = (int)node->n_inputs >= known->least_inputs &&
                    node->n_inputs <= (size_t)known->most_inputs && node->n_outputs >= 1 &&
                    node->n_outputs <= CS_MAX_NODE_INPUTS && node->outputs[0][0] &&
                    node->n_attributes <= MOST_ATTRIBUTES;
    // Resize alone may leave out some of its first inputs.
    for (int i = 0; complete && i < (known->translate == cs_translate_resize ? 1 : known->least_inputs); i++)
        complete = node->inputs[i][0];
    if (!complete)
        return cs_fail(error, "it needs from %d to %d inputs, an output, and at most %d attributes",
                       known->least_inputs, known->most_inputs, MOST_ATTRIBUTES);
    for (size_t i = 0; i < node->n_attributes; i++)
        if (!cs_word_in_list(node->attributes[i]->name, known->attributes))
            return cs_fail(error, "climseg does not read its attribute %.100s", node->attributes[i]->name);
    return true;
}

const cs_onnx_operator *cs_onnx_operator_of(const Onnx__Node *node, cs_error *error) {
    const bool standard = !node->domain[0] || strcmp(node->domain, "ai.onnx") == 0;
    for (int i = 0; standard && i < CS_COUNT(OPERATORS); i++)
        if (strcmp(OPERATORS[i].name, node->op_type) == 0)
            return check_node(&OPERATORS[i], node, error) ? &OPERATORS[i] : NULL;
    cs_error_set(error, CS_EXIT_FAILED,
                 "climseg has no operator %.100s%s%.100s; build the network from those that onnx.md lists",
                 standard ? "" : node->domain, standard ? "" : ".", node->op_type);
    return NULL;
}
