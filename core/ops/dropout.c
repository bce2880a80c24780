// In training, zeroes the share `rate` of the values and enlarges the rest. `stream` picks its random bits.
#include "core/net/fusion.h"
#include "core/ops/operation.h"

static cs_primitive dropping(const cs_node *node, cs_primitive copy) {
    copy.dropout = node->rate;
    copy.stream = node->stream;
    return copy;
}

static bool declare(const cs_node *node, cs_declaration *declared, cs_error *error) {
    (void)declared;
    return node->rate < 1 || cs_fail(error, "its rate must be below 1");
}

static bool lower(cs_lowering *lowering, const cs_node *node, cs_error *error) {
    (void)error;
    const cs_layer *layer = cs_open_layer(lowering);
    cs_tensor *rectified = layer ? &lowering->graph->tensors[layer->output] : NULL;
    if (rectified && rectified->activated && rectified->dropout == 0) {
        rectified->dropout = node->rate;
        rectified->stream = node->stream;
        cs_set_result(lowering, &layer->output, 1);
        return true;
    }
    const int x = cs_fetch_input(lowering, 0), y = cs_begin_primitives(lowering, cs_input_grid(lowering, 0));
    cs_forward(lowering, CS_VALUE_OF(y), dropping(node, CS_COPY(CS_VALUE_OF(x))));
    cs_backward(lowering, CS_GRADIENT_OF(x), dropping(node, CS_COPY(CS_GRADIENT_OF(y))));
    return true;
}

const cs_operation cs_dropout_operation = {
    .name = "dropout", .least_inputs = 1, .most_inputs = 1, .declare = declare, .lower = lower};
