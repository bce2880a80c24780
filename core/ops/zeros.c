// `channels` channels of zeros, of its input's size: the padding of a filter that spans time steps.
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
    const int y = cs_begin_primitives(lowering, cs_input_grid(lowering, 0));
    lowering->graph->tensors[y].zero = true;
    cs_forward(lowering, CS_VALUE_OF(y), CS_COPY(CS_NUMBER(0)));
    return true;
}

const cs_operation cs_zeros_operation = {.name = "zeros",
                                         .least_inputs = 1,
                                         .most_inputs = 1,
                                         .reads_no_values = true,
                                         .declare = declare,
                                         .lower = lower};
