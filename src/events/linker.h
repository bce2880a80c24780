// Links patches from step to step. Only the last step is in memory.
#ifndef CS_EVENTS_LINKER_H
#define CS_EVENTS_LINKER_H

#include "src/events/centre_linker.h"
#include "src/events/timeline.h"

// It starts as zeros but for the first two.
typedef struct {
    const cs_events_settings *settings;
    const cs_timeline *timeline;
    cs_spool tracks; // of cs_track
    cs_patches *previous;
    cs_movers cyclones;
} cs_linker;

// Takes the patches, and sets their owners to their tracks. The result, which may have guests too, lasts
// until the next call.
const cs_patches *cs_linker_add(cs_linker *linker, cs_patches *patches, int64_t step);
void cs_linker_free(cs_linker *linker);

#endif
