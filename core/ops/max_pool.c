// The largest value under `axes`; padding never wins. The gradient goes to the first such value in row order.
#include "core/net/resampling.h"
#include "core/ops/operation.h"

static bool declare(const cs_node *node, cs_declaration *declared, cs_error *error) {
    (void)declared;
    return cs_check_pooling_window(node, error);
}

static bool lower(cs_lowering *lowering, const cs_node *node, cs_error *error) {
    cs_tensor grid;
    if (!cs_grid_under_window(lowering, node->axes, &grid, error))
        return false;
    cs_lower_resampling(lowering, CS_WINDOW_MAXIMUM, grid, cs_window_taps);
    return true;
}

const cs_operation cs_max_pool_operation = {
    .name = "max_pool", .least_inputs = 1, .most_inputs = 1, .declare = declare, .lower = lower};
