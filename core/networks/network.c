#include "core/networks/network.h"

#include "core/net/lower.h"
#include "core/networks/architecture.h"

#include <string.h>

#define NAME(name) #name,
#define ADDRESS(name) &cs_##name,
const char *const cs_network_names[] = {CS_ARCHITECTURES(NAME) "custom", NULL};
static const cs_architecture *const architectures[] = {CS_ARCHITECTURES(ADDRESS)};
const unsigned CS_CUSTOM_NETWORK = CS_COUNT(architectures);

const char *const cs_preset_names[] = {"deep", "wide", "small", NULL};
static const cs_preset presets[] = {
    {{.channels = 4,
      .stem = 48,
      .growth = 16,
      .filter_size = 3,
      .levels = 7,
      .blocks = {3, 3, 4, 4, 7, 7, 10}},
     .channel_indices = {0, 1, 2, 10}},
    {{.channels = 16, .stem = 64, .growth = 32, .filter_size = 5, .levels = 5, .blocks = {2, 2, 2, 4, 5}},
     .channel_indices = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15}},
    {{.channels = 4, .stem = 16, .growth = 16, .filter_size = 3, .levels = 5, .blocks = {1, 2, 2, 2, 4}},
     .channel_indices = {0, 1, 2, 10}},
};

cs_preset cs_preset_of(int kind, int preset) {
    cs_preset chosen = presets[preset];
    chosen.network.kind = kind;
    chosen.network.classes = 3;
    chosen.network.dropout = 0.2;
    if (architectures[kind]->set_defaults)
        architectures[kind]->set_defaults(&chosen.network);
    if (architectures[kind]->channels)
        chosen.network.channels = 0;
    for (int index = 0; index < CS_COUNT(chosen.channel_indices); index++)
        if (architectures[kind]->channels >> index & 1)
            chosen.channel_indices[chosen.network.channels++] = index;
    chosen.fixed = architectures[kind]->fixed;
    chosen.standardises = architectures[kind]->standardises;
    return chosen;
}

int cs_network_kind(const char *name) {
    int kind = CS_COUNT(architectures) - 1;
    while (kind != CS_NONE && strcmp(cs_network_names[kind], name) != 0)
        kind--;
    return kind;
}

const char *cs_network_name(const cs_network *network) {
    return cs_network_names[network->kind == CS_NONE ? (int)CS_CUSTOM_NETWORK : network->kind];
}

static bool check_fixed_size(const cs_network *network, cs_error *error) {
    const cs_network own = cs_preset_of(network->kind, 0).network;
    const bool same_blocks = network->levels == own.levels &&
                             memcmp(network->blocks, own.blocks, own.levels * sizeof *own.blocks) == 0;
    const char *changed = !same_blocks                              ? "blocks"
                          : network->stem != own.stem               ? "stem"
                          : network->growth != own.growth           ? "growth"
                          : network->filter_size != own.filter_size ? "filter-sz"
                          : network->batchnorm != own.batchnorm     ? "use-batchnorm"
                          : network->dropout != own.dropout         ? "dropout"
                                                                    : NULL;
    return !changed ||
           cs_fail_usage(error, "--network %s has one published form, which --%s cannot change; leave it out",
                         cs_network_names[network->kind], changed);
}

static bool within(const char *what, int value, int least, int most, cs_error *error) {
    if (value >= least && value <= most)
        return true;
    return cs_fail_usage(error, "%s is %d, but must be from %d to %d", what, value, least, most);
}

bool cs_network_check(const cs_network *network, cs_error *error) {
    if (!within("the kind of --network", network->kind, 0, CS_COUNT(architectures) - 1, error) ||
        !within("the number of --channels", network->channels, 1, CS_MAX_WIDTH, error) ||
        !within("--classes", network->classes, 2, CS_MAX_CLASSES, error) ||
        !within("--stem", network->stem, 1, CS_MAX_WIDTH, error) ||
        !within("--growth", network->growth, 1, CS_MAX_WIDTH, error) ||
        !within("--filter-sz", network->filter_size, 1, CS_MAX_FILTER_SIZE, error) ||
        !within("the number of --blocks", network->levels, 1, CS_MAX_LEVELS, error))
        return false;
    for (int i = 0; i < network->levels; i++)
        if (!within("an entry of --blocks", network->blocks[i], 1, CS_MAX_BLOCK_LAYERS, error))
            return false;
    if (network->filter_size % 2 == 0)
        return cs_fail_usage(error, "--filter-sz is %d, but a filter needs a centre; choose an odd size",
                             network->filter_size);
    if (!(network->dropout >= 0 && network->dropout < 1))
        return cs_fail_usage(error, "--dropout is %g, but must be at least 0 and below 1", network->dropout);
    return !architectures[network->kind]->fixed || check_fixed_size(network, error);
}

bool cs_network_define(cs_definition *definition, const cs_network *network, cs_error *error) {
    *definition = (cs_definition){0};
    if (!cs_network_check(network, error))
        return false;
    cs_builder builder = {
        .batchnorm = network->batchnorm, .periodic = network->periodic, .dropout = network->dropout};
    architectures[network->kind]->build(&builder, network, cs_add_input(&builder, network->channels));
    return cs_builder_finish(&builder, definition, error) ||
           cs_fail_usage(error, "%s; lower --stem, --growth or --blocks", builder.error.message);
}

bool cs_graph_build(cs_graph *graph, const cs_network *network, int height, int width, cs_error *error) {
    *graph = (cs_graph){0};
    cs_definition definition;
    const bool ok =
        cs_network_define(&definition, network, error) && cs_lower(graph, &definition, height, width, error);
    cs_definition_free(&definition);
    return ok;
}
