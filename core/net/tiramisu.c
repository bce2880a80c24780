// The Tiramisu: dense blocks on the way down and up, joined by skips (Jegou et al. 2017).
#include "core/net/builder.h"

static cs_stack build(cs_graph *graph, const cs_stack *input) {
    const cs_network *network = &graph->network;
    const int kernel = network->filter_size, growth = network->growth, bottom = network->levels - 1;
    const int *blocks = network->blocks;
    cs_stack skips[CS_MAX_LEVELS];

    cs_stack stack = cs_add_unit(graph, cs_name_of("stem"), input, kernel, 1, network->stem);
    for (int i = 0; i < bottom; i++) {
        skips[i] = cs_add_dense_block(graph, cs_name_of("down%d", i), &stack, kernel, growth, blocks[i]);
        stack = cs_add_unit(graph, cs_name_of("down%d/transition", i), &skips[i], 1, 2,
                            cs_stack_channels(graph, &skips[i]));
    }
    stack = cs_add_dense_block(graph, cs_name_of("bottleneck"), &stack, kernel, growth, blocks[bottom]);
    for (int i = bottom - 1; i >= 0; i--) {
        cs_stack added = cs_stack_last(&stack, blocks[i + 1]);
        cs_stack risen = cs_add_transposed(graph, cs_name_of("up%d/transition", i), &added, 3,
                                           cs_stack_channels(graph, &added), &skips[i]);
        stack = cs_stack_join(&risen, &skips[i]);
        stack = cs_add_dense_block(graph, cs_name_of("up%d", i), &stack, kernel, growth, blocks[i]);
    }
    return stack;
}

const cs_architecture cs_tiramisu = {.build = build};
