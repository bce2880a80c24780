// Splits a graph into bands of rows.
#ifndef CS_CORE_NET_PARTITION_H
#define CS_CORE_NET_PARTITION_H

#include "core/net/graph.h"

// Narrows a graph to band `part` of `parts` and adds the halo ops. A split that is too fine is refused with
// the values that work.
bool cs_graph_partition(cs_graph *graph, int part, int parts, cs_error *error);

// The most bands, up to `parts`, that a whole graph can be split into.
int cs_graph_most_parts(cs_graph *graph, int parts);

// The own rows that band `part` has of a tensor of this graph.
cs_row_range cs_graph_band(const cs_graph *graph, int tensor, int part);

#endif
