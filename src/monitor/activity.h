// The regions that a rank's threads have open. Any thread may call these; none waits for a file or a device.
#ifndef CS_MONITOR_ACTIVITY_H
#define CS_MONITOR_ACTIVITY_H

#include "src/monitor/span.h"

#include <stddef.h>

enum { CS_DESCRIPTION_SIZE = 2 * CS_SPAN_DETAIL_SIZE + 192 };

typedef struct cs_activity cs_activity;

// The caller is the main thread.
cs_activity *cs_activity_create(void);
void cs_activity_destroy(cs_activity *activity);

bool cs_activity_on_main_thread(const cs_activity *activity);

// Opens a region on the calling thread. `slot` has the device's mark of its start, or is -1.
void cs_activity_push(cs_activity *activity, const cs_region *region, int slot);
// Closes the calling thread's innermost region.
cs_span cs_activity_pop(cs_activity *activity, const cs_region *region);
void cs_activity_tick(cs_activity *activity);

// The main thread's open regions, outermost first, for the main thread alone. NULL past the last.
cs_span *cs_activity_open_span(cs_activity *activity, int depth);

typedef struct {
    uint64_t events;          // grows with every sign of life
    int64_t steps;            // begun in this run
    double reading_s;         // the time in which at least one sample was being read
    cs_region_kind innermost; // on the main thread; CS_REGION_KINDS for none
} cs_activity_counts;

cs_activity_counts cs_activity_count(cs_activity *activity);

// "in Wait for Data (step 31), with reader 0 in Read Sample (FILE)".
void cs_activity_describe(cs_activity *activity, char *text, size_t size);
// The same without taking the lock, for a process that is dying.
void cs_activity_describe_unlocked(const cs_activity *activity, char *text, size_t size);

#endif
