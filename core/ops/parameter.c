// A learnt `value` for each of `channels` channels, as a global tensor. It starts as `initial`.
#include "core/net/lowering.h"
#include "core/ops/operation.h"

static bool declare(const cs_node *node, cs_declaration *declared, cs_error *error) {
    (void)error;
    declared->channels = node->channels;
    declared->parameters[0] = cs_vector_parameter("value", node->channels, (float)node->initial);
    return true;
}

static bool lower(cs_lowering *lowering, const cs_node *node, cs_error *error) {
    (void)error;
    const int y = cs_begin_primitives(lowering, cs_global_grid()), value = node->parameters[0];
    cs_forward(lowering, CS_VALUE_OF(y), CS_COPY(CS_OPERAND(CS_PARAMETER, value)));
    cs_backward(lowering, CS_OPERAND(CS_PARAMETER_GRADIENT, value),
                cs_summed(CS_SUM_PIXELS, CS_COPY(CS_GRADIENT_OF(y))));
    return true;
}

const cs_operation cs_parameter_operation = {
    .name = "parameter", .least_inputs = 0, .most_inputs = 0, .declare = declare, .lower = lower};
