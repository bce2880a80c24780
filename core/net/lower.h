// From a definition to a graph.
#ifndef CS_CORE_NET_LOWER_H
#define CS_CORE_NET_LOWER_H

#include "core/net/graph.h"

// For a finished definition. Fails as wrong usage where the network does not fit the grid. cs_graph_free is
// safe after a failure, and on a zeroed graph.
bool cs_lower(cs_graph *graph, const cs_definition *definition, int height, int width, cs_error *error);

// The same with every node on its own, against which the fusions are tested.
bool cs_lower_unfused(cs_graph *graph, const cs_definition *definition, int height, int width,
                      cs_error *error);

// For a graph whose ops have been changed.
void cs_find_gradient_ends(cs_graph *graph);

#endif
