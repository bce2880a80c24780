// Sums a gradient in host memory over all ranks, in buckets that travel while the backward pass goes on.
#ifndef CS_CORE_NET_EXCHANGE_H
#define CS_CORE_NET_EXCHANGE_H

#include "core/base/world.h"
#include "core/net/graph.h"

// Fills `ends` (room for graph->op_count) with each bucket's end in the gradient, ascending, each some
// operation's gradient_end, and returns their number.
int cs_plan_buckets(const cs_graph *graph, size_t *ends);

typedef struct cs_exchange cs_exchange;

// Collective. `gradient` is borrowed and summed in place. Returns NULL where there is one rank or no
// world, and the other calls then do nothing.
cs_exchange *cs_exchange_create(const cs_graph *graph, const cs_world *world, float *gradient);
void cs_exchange_free(cs_exchange *exchange);

// Says that gradient[0 .. end) is complete; it must not be touched until cs_exchange_finish.
void cs_exchange_offer(cs_exchange *exchange, size_t end);

// Offers the rest, and waits for all of it. Collective.
void cs_exchange_finish(cs_exchange *exchange);

#endif
