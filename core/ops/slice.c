// `channels` channels, from `first_channel` on.
#include "core/net/lowering.h"
#include "core/ops/operation.h"

static cs_primitive shifted(cs_operand *operand, int first_channel) {
    return (cs_primitive){
        .kind = CS_COPY_CHANNELS, .operands = operand, .operand_count = 1, .first_channel = first_channel};
}

static bool declare(const cs_node *node, cs_declaration *declared, cs_error *error) {
    declared->channels = node->channels;
    return node->first_channel + node->channels <= declared->input_channels[0] ||
           cs_fail(error, "it ends beyond its input's %d channels", declared->input_channels[0]);
}

static bool lower(cs_lowering *lowering, const cs_node *node, cs_error *error) {
    (void)error;
    const int x = cs_fetch_input(lowering, 0), y = cs_begin_primitives(lowering, cs_input_grid(lowering, 0));
    cs_forward(lowering, CS_VALUE_OF(y), shifted(&CS_VALUE_OF(x), node->first_channel));
    cs_backward(lowering, CS_GRADIENT_OF(x), shifted(&CS_GRADIENT_OF(y), -node->first_channel));
    return true;
}

const cs_operation cs_slice_operation = {
    .name = "slice", .least_inputs = 1, .most_inputs = 1, .declare = declare, .lower = lower};
