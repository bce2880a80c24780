// The ranks that share one sample under --spatial-partitions.
#ifndef CS_CORE_BASE_BAND_GROUP_H
#define CS_CORE_BASE_BAND_GROUP_H

#include "core/base/world.h"

// Makes `band` this rank's group of `parts` neighbouring ranks: a world that differs in `comm`, `rank` and
// `size`. With `by_node` no group spans two nodes. Collective, with the same outcome on all ranks.
bool cs_band_group_form(cs_world *band, const cs_world *world, int parts, bool by_node, cs_error *error);

// Safe after a failure, and on a zeroed group.
void cs_band_group_leave(cs_world *band);

#endif
