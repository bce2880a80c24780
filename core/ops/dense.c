// A matrix (`channels`, in) on the channels of each pixel, with a `bias` if asked.
#include "core/net/lowering.h"
#include "core/ops/operation.h"

static bool declare(const cs_node *node, cs_declaration *declared, cs_error *error) {
    for (const cs_axis *axis = node->axes; axis < node->axes + CS_AXES; axis++)
        if (axis->kernel * axis->stride * node->groups > 1 || axis->before || axis->after)
            return cs_fail(error, "a dense layer has no window and no groups");
    declared->channels = node->channels;
    declared->parameters[0] =
        (cs_parameter){"weight", 2, {node->channels, declared->input_channels[0]}, .trainable = true};
    if (node->bias)
        declared->parameters[1] = cs_vector_parameter("bias", node->channels, 0);
    return true;
}

static bool lower(cs_lowering *lowering, const cs_node *node, cs_error *error) {
    return cs_convolution_operation.lower(lowering, node, error);
}

const cs_operation cs_dense_operation = {
    .name = "dense", .least_inputs = 1, .most_inputs = 1, .declare = declare, .lower = lower};
