// The U-Net: chains of units whose width doubles with each level (Ronneberger et al. 2015).
#include "core/net/builder.h"

static void set_defaults(cs_network *network) {
    network->stem = 64;
    network->filter_size = 3;
    network->levels = 5;
    for (int i = 0; i < CS_MAX_LEVELS; i++)
        network->blocks[i] = i < network->levels ? 2 : 0;
}

static cs_stack add_level(cs_graph *graph, cs_name name, cs_stack stack, int level) {
    const cs_network *network = &graph->network;
    for (int j = 0; j < network->blocks[level]; j++)
        stack = cs_add_unit(graph, cs_name_of("%s/layer%d", name.text, j), &stack, network->filter_size, 1,
                            network->stem << level);
    return stack;
}

static cs_stack build(cs_graph *graph, const cs_stack *input) {
    const int bottom = graph->network.levels - 1;
    cs_stack skips[CS_MAX_LEVELS], stack = *input;
    for (int i = 0; i < bottom; i++) {
        skips[i] = add_level(graph, cs_name_of("down%d", i), stack, i);
        stack = cs_add_max_pool(graph, cs_name_of("down%d/pool", i), &skips[i]);
    }
    stack = add_level(graph, cs_name_of("bottleneck"), stack, bottom);
    for (int i = bottom - 1; i >= 0; i--) {
        cs_stack risen = cs_add_transposed(graph, cs_name_of("up%d/transition", i), &stack, 2,
                                           graph->network.stem << i, &skips[i]);
        stack = add_level(graph, cs_name_of("up%d", i), cs_stack_join(&risen, &skips[i]), i);
    }
    return stack;
}

const cs_architecture cs_unet = {.set_defaults = set_defaults, .build = build};
