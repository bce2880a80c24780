// x where it is positive, and elsewhere x times its channel's learnt `slope`.
#include "core/net/lowering.h"
#include "core/ops/operation.h"

static bool declare(const cs_node *node, cs_declaration *declared, cs_error *error) {
    (void)node;
    (void)error;
    declared->parameters[0] = cs_vector_parameter("slope", declared->channels, 0.25F);
    return true;
}

static bool lower(cs_lowering *lowering, const cs_node *node, cs_error *error) {
    (void)error;
    const int x = cs_fetch_input(lowering, 0), y = cs_begin_primitives(lowering, cs_input_grid(lowering, 0));
    const cs_operand value = CS_VALUE_OF(x), slope = CS_OPERAND(CS_PARAMETER, node->parameters[0]);
    cs_forward(lowering, CS_VALUE_OF(y), CS_APPLY(CS_CHOOSE, value, value, slope, CS_NUMBER(1)));
    cs_backward(lowering, CS_GRADIENT_OF(x),
                CS_APPLY(CS_CHOOSE, value, CS_GRADIENT_OF(y), slope, CS_NUMBER(1)));
    cs_backward(lowering, CS_OPERAND(CS_PARAMETER_GRADIENT, slope.index),
                cs_summed(CS_SUM_PIXELS, CS_APPLY(CS_CHOOSE, value, CS_GRADIENT_OF(y), value, CS_NUMBER(0))));
    return true;
}

const cs_operation cs_prelu_operation = {
    .name = "prelu", .least_inputs = 1, .most_inputs = 1, .declare = declare, .lower = lower};
