// 1 / (1 + exp(-x)).
#include "core/net/lowering.h"
#include "core/ops/operation.h"

static bool lower(cs_lowering *lowering, const cs_node *node, cs_error *error) {
    (void)error;
    const cs_tensor grid = cs_input_grid(lowering, 0);
    const int x = cs_fetch_input(lowering, 0), y = cs_begin_primitives(lowering, grid);
    const cs_operand zero = CS_NUMBER(0),
                     slope = CS_VALUE_OF(cs_add_temporary(lowering, grid, node->channels));
    cs_forward(lowering, CS_VALUE_OF(y), CS_APPLY(CS_SIGMOID, CS_VALUE_OF(x), zero, zero, zero));
    cs_backward(lowering, slope, CS_APPLY(CS_AFFINE, CS_NUMBER(1), CS_VALUE_OF(y), CS_VALUE_OF(y), zero));
    cs_backward(lowering, CS_GRADIENT_OF(x), CS_PRODUCT(CS_GRADIENT_OF(y), slope));
    return true;
}

const cs_operation cs_sigmoid_operation = {
    .name = "sigmoid", .least_inputs = 1, .most_inputs = 1, .lower = lower};
