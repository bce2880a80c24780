// The networks that climseg can make from options.
#ifndef CS_CORE_NETWORKS_NETWORK_H
#define CS_CORE_NETWORKS_NETWORK_H

#include "core/net/graph.h"
#include "core/networks/sizes.h"

// The names of the kinds of network; then, at CS_CUSTOM_NETWORK, "custom"; then NULL.
extern const char *const cs_network_names[];
extern const unsigned CS_CUSTOM_NETWORK;
// A stored graph of no known kind is "custom", and its kind is CS_NONE.
int cs_network_kind(const char *name);
const char *cs_network_name(const cs_network *network);

// "deep", "wide", "small", ended by NULL.
extern const char *const cs_preset_names[];

typedef struct {
    cs_network network;
    int channel_indices[16];  // the first network.channels count: which of the 16 CAM5 fields
    bool fixed, standardises; // as in cs_architecture
} cs_preset;

// The defaults of that kind of network under that preset.
cs_preset cs_preset_of(int kind, int preset);

// Fails as wrong usage, naming the option, for a value outside the limits.
bool cs_network_check(const cs_network *network, cs_error *error);

// Both check the network first, and fail as wrong usage. What they fill is safe to free after a failure.
bool cs_network_define(cs_definition *definition, const cs_network *network, cs_error *error);
bool cs_graph_build(cs_graph *graph, const cs_network *network, int height, int width, cs_error *error);

#endif
