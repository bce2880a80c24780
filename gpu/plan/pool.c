// The steps of max pooling.
#include "gpu/plan/planner.h"

// `written` is the pooled array, or the input's gradient.
static void add_pool(cs_planner *planner, cs_kernel kernel, cs_place pooled, cs_place written) {
    cs_plan *plan = planner->plan;
    const int input = planner->graph->ops[planner->op].stack[0];
    const cs_tensor *tensor = &planner->graph->tensors[input];
    cs_pool_arguments pool = {.input = cs_view_of(plan, *cs_whole_place(&planner->values[input], true)),
                              .pooled = cs_view_of(plan, pooled),
                              .gradient = cs_view_of(plan, written),
                              .samples = plan->samples,
                              .width = tensor->width};
    size_t vectors = cs_array_bytes(plan, written) / cs_value_bytes(plan->settings.dtype) / CS_LANES;
    cs_add_launch(plan, planner->op, (cs_launch){kernel, cs_blocks_for(plan, vectors), 1, {.pool = pool}});
}

void cs_plan_pool(cs_planner *planner) {
    const int output = planner->graph->ops[planner->op].stack[1];
    const cs_tensor *tensor = &planner->graph->tensors[output];
    cs_plan_halo_start(planner, false);
    cs_plan_halo_end(planner);
    cs_place pooled = cs_new_array_of(planner->plan, tensor);
    add_pool(planner, CS_KERNEL_pool, pooled, pooled);
    cs_add_move(planner, CS_KERNEL_copy, cs_move_of(planner->plan, tensor), CS_ONE_PLACE(pooled),
                planner->values[output]);
}

void cs_plan_pool_gradient(cs_planner *planner) {
    const int *stack = planner->graph->ops[planner->op].stack;
    const cs_tensor *output = &planner->graph->tensors[stack[1]];
    cs_place pooled = cs_new_array_of(planner->plan, output);
    cs_add_move(planner, CS_KERNEL_copy, cs_move_of(planner->plan, output), planner->gradients[stack[1]],
                CS_ONE_PLACE(pooled));
    cs_place gradient = cs_new_array_of(planner->plan, &planner->graph->tensors[stack[0]]);
    add_pool(planner, CS_KERNEL_pool_gradient, pooled, gradient);
    cs_add_place(&planner->gradients[stack[0]], gradient);
    cs_plan_halo_start(planner, true);
    cs_plan_halo_gradient_end(planner);
}
