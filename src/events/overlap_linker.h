// Links patches of one class that share a pixel in successive steps, so tracks that split or merge are one.
#ifndef CS_EVENTS_OVERLAP_LINKER_H
#define CS_EVENTS_OVERLAP_LINKER_H

#include "src/events/patches.h"
#include "src/events/track.h"

// Sets the owners of those of `now` that go on from `before`, and updates their tracks. It passes over the
// classes that have centres.
void cs_link_overlaps(cs_spool *tracks, const cs_events_settings *settings, const cs_patches *before,
                      cs_patches *now, int64_t step);

#endif
