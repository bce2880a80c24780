// The U-Net: chains of units whose width doubles with each level (Ronneberger et al. 2015).
#include "core/networks/architecture.h"

static void set_defaults(cs_network *network) {
    network->stem = 64;
    network->filter_size = 3;
    network->levels = 5;
    for (int i = 0; i < CS_MAX_LEVELS; i++)
        network->blocks[i] = i < network->levels ? 2 : 0;
}

static int add_level(cs_builder *builder, const cs_network *network, cs_name name, int x, int level) {
    for (int j = 0; j < network->blocks[level]; j++)
        x = cs_add_unit(builder, cs_name_of("%s/layer%d", name.text, j), x, network->filter_size, 1,
                        network->stem << level);
    return x;
}

static void build(cs_builder *builder, const cs_network *network, int input) {
    const int bottom = network->levels - 1;
    const cs_axis halving = {.kernel = 2, .stride = 2, .after = 1};
    int skips[CS_MAX_LEVELS] = {0}, x = input;
    for (int i = 0; i < bottom; i++) {
        skips[i] = add_level(builder, network, cs_name_of("down%d", i), x, i);
        x = cs_add_node(builder, "max_pool", cs_name_of("down%d/pool", i),
                        (cs_node){.axes = {halving, halving}}, CS_INPUTS(skips[i]));
    }
    x = add_level(builder, network, cs_name_of("bottleneck"), x, bottom);
    for (int i = bottom - 1; i >= 0; i--) {
        x = cs_add_transposed(builder, cs_name_of("up%d/transition", i), x, 2, network->stem << i, skips[i]);
        x = cs_add_concatenation(builder, cs_name_of("up%d/input", i), CS_INPUTS(x, skips[i]));
        x = add_level(builder, network, cs_name_of("up%d", i), x, i);
    }
    cs_add_convolution(builder, cs_name_of("head"), x, 1, 1, network->classes);
}

const cs_architecture cs_unet = {.set_defaults = set_defaults, .build = build};
