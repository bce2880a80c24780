// The steps that carry filters into cuDNN's layout, and their gradients out of it.
#include "gpu/plan/planner.h"

// For `count` floats from `offset`, whose positions start at `first_position`.
static void add_launch(cs_plan *plan, cs_kernel kernel, size_t offset, size_t count, size_t first_position) {
    const cs_resident *resident = &plan->resident;
    const bool packs = kernel == CS_KERNEL_pack;
    cs_filter_arguments filter = {count, resident->positions + first_position,
                                  resident->slots[packs ? CS_SLOT_PARAMETERS : CS_SLOT_GRADIENT] + offset,
                                  packs ? resident->filters : resident->filter_gradients};
    cs_add_launch(plan, CS_NONE, (cs_launch){kernel, cs_blocks_for(plan, count), 1, {.filter = filter}});
}

static void add_copies(cs_plan *plan, cs_kernel kernel, size_t begin, size_t end) {
    const cs_graph *graph = plan->graph;
    for (int layer = 0; layer < graph->layer_count; layer++) {
        if (plan->banks.first_position[layer] < graph->trainable_floats)
            continue;
        const cs_parameter *filter = &graph->parameters[graph->layers[layer].weight];
        if (filter->offset >= begin && filter->offset < end)
            add_launch(plan, kernel, filter->offset, filter->count, plan->banks.first_position[layer]);
    }
}

void cs_plan_packing(cs_plan *plan, bool only_copies) {
    if (!only_copies)
        add_launch(plan, CS_KERNEL_pack, 0, plan->graph->trainable_floats, 0);
    add_copies(plan, CS_KERNEL_pack, 0, plan->graph->trainable_floats);
}

void cs_plan_collection(cs_plan *plan, size_t begin, size_t end) {
    add_launch(plan, CS_KERNEL_collect, begin, end - begin, begin);
    add_copies(plan, CS_KERNEL_collect, begin, end);
}
