// Putting all ranks on one clock.
#ifndef CS_MONITOR_ORIGIN_H
#define CS_MONITOR_ORIGIN_H

#include "core/base/world.h"
#include "src/monitor/span.h"

// Collective.
cs_origin cs_origin_find(const cs_world *world);

#endif
