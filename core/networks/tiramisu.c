// The Tiramisu: dense blocks on the way down and up, joined by skips (Jegou et al. 2017).
#include "core/networks/architecture.h"

static void build(cs_builder *builder, const cs_network *network, int input) {
    const int kernel = network->filter_size, growth = network->growth, bottom = network->levels - 1;
    const int *blocks = network->blocks;
    int skips[CS_MAX_LEVELS] = {0};

    int x = cs_add_unit(builder, cs_name_of("stem"), input, kernel, 1, network->stem);
    for (int i = 0; i < bottom; i++) {
        skips[i] = cs_add_dense_block(builder, cs_name_of("down%d", i), x, kernel, growth, blocks[i], true);
        x = cs_add_unit(builder, cs_name_of("down%d/transition", i), skips[i], 1, 2,
                        cs_channels_of(builder, skips[i]));
    }
    // Only what a block adds goes on upwards, but the head reads all of the last.
    x = cs_add_dense_block(builder, cs_name_of("bottleneck"), x, kernel, growth, blocks[bottom], bottom == 0);
    for (int i = bottom - 1; i >= 0; i--) {
        x = cs_add_transposed(builder, cs_name_of("up%d/transition", i), x, 3, cs_channels_of(builder, x),
                              skips[i]);
        x = cs_add_concatenation(builder, cs_name_of("up%d/input", i), CS_INPUTS(x, skips[i]));
        x = cs_add_dense_block(builder, cs_name_of("up%d", i), x, kernel, growth, blocks[i], i == 0);
    }
    cs_add_convolution(builder, cs_name_of("head"), x, 1, 1, network->classes);
}

const cs_architecture cs_tiramisu = {.build = build};
