// max(x, 0).
#include "core/net/fusion.h"
#include "core/ops/operation.h"

static bool lower(cs_lowering *lowering, const cs_node *node, cs_error *error) {
    (void)node;
    (void)error;
    const cs_layer *layer = cs_open_layer(lowering);
    if (layer) {
        lowering->graph->tensors[layer->output].activated = true;
        cs_set_result(lowering, &layer->output, 1);
        return true;
    }
    const int x = cs_fetch_input(lowering, 0), y = cs_begin_primitives(lowering, cs_input_grid(lowering, 0));
    const cs_operand off = CS_NUMBER(0), on = CS_NUMBER(1);
    cs_forward(lowering, CS_VALUE_OF(y), CS_APPLY(CS_CHOOSE, CS_VALUE_OF(x), CS_VALUE_OF(x), off, on));
    // The output tells as much as the input, and the next op keeps it anyway.
    cs_backward(lowering, CS_GRADIENT_OF(x), CS_APPLY(CS_CHOOSE, CS_VALUE_OF(y), CS_GRADIENT_OF(y), off, on));
    return true;
}

const cs_operation cs_relu_operation = {.name = "relu", .least_inputs = 1, .most_inputs = 1, .lower = lower};
