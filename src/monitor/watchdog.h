// Ends a job in which a rank has stalled or frozen, with that rank and what it was doing.
#ifndef CS_MONITOR_WATCHDOG_H
#define CS_MONITOR_WATCHDOG_H

#include "core/base/world.h"
#include "src/monitor/activity.h"

typedef struct cs_watchdog cs_watchdog;

// Watches the calling thread's `activity`, which is borrowed. Collective.
cs_watchdog *cs_watchdog_start(const cs_world *world, const cs_origin *origin, cs_activity *activity,
                               double timeout_s);

// With a device, a rank may be waiting for the others in any of its calls.
void cs_watchdog_set_device(cs_watchdog *watchdog, bool has_device);

// Collective.
void cs_watchdog_stop(cs_watchdog *watchdog);

#endif
