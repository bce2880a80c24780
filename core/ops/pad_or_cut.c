// Adds zeros, or drops pixels, after the last row and column: to the size of a second input, or else up to a
// multiple of each axis's `stride`. An axis that `wraps` must fit as it is.
#include "core/net/resampling.h"
#include "core/ops/operation.h"

static int same_place(const cs_node *node, int axis, int from, int to, int index, cs_tap *taps) {
    (void)node;
    (void)axis;
    (void)to;
    taps[0] = (cs_tap){index, 1};
    return index < from;
}

// A grid that already fits costs no copy. But the loss must not get a layer's activated output as its logits,
// and no later node may be fused into a layer whose output has other readers.
static bool pass_on(cs_lowering *lowering, const cs_node *node) {
    const cs_definition *definition = &lowering->graph->definition;
    const cs_tensor_list *list = cs_input_list(lowering, 0);
    if (cs_input_grid(lowering, 0).activated)
        return false;
    lowering->readers[node - definition->nodes] += lowering->readers[cs_node_inputs(definition, node)[0]] - 1;
    cs_set_result(lowering, list->tensors, list->count);
    return true;
}

static bool lower(cs_lowering *lowering, const cs_node *node, cs_error *error) {
    const cs_tensor input = cs_input_grid(lowering, 0), like = cs_input_grid(lowering, node->inputs - 1);
    if (input.global || like.global)
        return cs_fail(error, "a global mean has no size to pad or cut; resize that first");
    cs_tensor grid = input;
    grid.height = node->inputs > 1 ? like.height : CS_ROUND_UP(input.height, node->axes[CS_ROWS].stride);
    grid.width = node->inputs > 1 ? like.width : CS_ROUND_UP(input.width, node->axes[CS_COLUMNS].stride);
    if ((node->axes[CS_ROWS].wraps && grid.height != input.height) ||
        (node->axes[CS_COLUMNS].wraps && grid.width != input.width))
        return cs_fail(error,
                       "it needs %d x %d pixels, but an axis that wraps round cannot be padded; regrid to "
                       "that size, or train without --periodic",
                       grid.height, grid.width);
    if (!cs_check_grid(grid.height, grid.width, error))
        return false;
    if (grid.height != input.height || grid.width != input.width || !pass_on(lowering, node))
        cs_lower_resampling(lowering, CS_RESAMPLE, grid, same_place);
    return true;
}

const cs_operation cs_pad_or_cut_operation = {
    .name = "pad_or_cut", .least_inputs = 1, .most_inputs = 2, .sized_by_second = true, .lower = lower};
