// Each channel's mean over a whole sample, as a global tensor.
#include "core/net/lowering.h"
#include "core/ops/operation.h"

static cs_primitive summed(bool all_bands, cs_primitive terms) {
    terms.all_bands = all_bands;
    return cs_summed(CS_SUM_PIXELS, terms);
}

static bool lower(cs_lowering *lowering, const cs_node *node, cs_error *error) {
    (void)error;
    const cs_tensor input = cs_input_grid(lowering, 0);
    cs_tensor grid = cs_global_grid();
    grid.reach = INFINITY;
    const int x = cs_fetch_input(lowering, 0), y = cs_begin_primitives(lowering, grid);
    const cs_operand share = CS_NUMBER((float)(1 / ((double)input.height * input.width)));
    const cs_operand gradient = CS_VALUE_OF(cs_add_temporary(lowering, grid, node->channels));
    cs_forward(lowering, CS_VALUE_OF(y), summed(!input.global, CS_PRODUCT(CS_VALUE_OF(x), share)));
    cs_backward(lowering, gradient, summed(!input.global, CS_COPY(CS_GRADIENT_OF(y))));
    cs_backward(lowering, CS_GRADIENT_OF(x), CS_PRODUCT(gradient, share));
    return true;
}

const cs_operation cs_global_average_pool_operation = {
    .name = "global_average_pool", .least_inputs = 1, .most_inputs = 1, .lower = lower};
