// The normalised fields, with `channels` channels.
#include "core/net/lowering.h"
#include "core/ops/operation.h"

static bool declare(const cs_node *node, cs_declaration *declared, cs_error *error) {
    (void)error;
    declared->channels = node->channels;
    return true;
}

static bool lower(cs_lowering *lowering, const cs_node *node, cs_error *error) {
    (void)node;
    (void)error;
    cs_set_result(lowering, &lowering->graph->input, 1);
    return true;
}

const cs_operation cs_input_operation = {
    .name = "input", .least_inputs = 0, .most_inputs = 0, .declare = declare, .lower = lower};
