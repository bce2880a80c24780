// The mean under `axes`. With `mode` 1, zeros of the padding count among the values.
#include "core/net/resampling.h"
#include "core/ops/operation.h"

static int mean_taps(const cs_node *node, int axis, int from, int to, int index, cs_tap *taps) {
    const int count = cs_window_taps(node, axis, from, to, index, taps);
    for (int i = 0; i < count; i++)
        taps[i].weight = 1.0F / (float)(node->mode ? node->axes[axis].kernel : count);
    return count;
}

static bool declare(const cs_node *node, cs_declaration *declared, cs_error *error) {
    (void)declared;
    return cs_check_pooling_window(node, error) &&
           (node->mode <= 1 || cs_fail(error, "its mode must be 0 or 1"));
}

static bool lower(cs_lowering *lowering, const cs_node *node, cs_error *error) {
    cs_tensor grid;
    if (!cs_grid_under_window(lowering, node->axes, &grid, error))
        return false;
    cs_lower_resampling(lowering, CS_RESAMPLE, grid, mean_taps);
    return true;
}

const cs_operation cs_average_pool_operation = {
    .name = "average_pool", .least_inputs = 1, .most_inputs = 1, .declare = declare, .lower = lower};
