// Links cyclones one to one, by the distance from where each was heading. One that heads into another's patch
// becomes its guest, and both hold their courses. A guest's steps count only if it comes out again.
#ifndef CS_EVENTS_CENTRE_LINKER_H
#define CS_EVENTS_CENTRE_LINKER_H

#include "src/events/patches.h"
#include "src/events/track.h"

typedef struct {
    int64_t step;
    double seconds;
} cs_moment;

typedef struct {
    double speed_m_per_s;
    double spacing_km; // of the grid
} cs_reach;

// The cyclones that may go on. It starts as zeros, and `list` is released with free().
typedef struct {
    struct cs_mover *list;
    int count;
} cs_movers;

void cs_movers_add(cs_movers *movers, const cs_track *track, const cs_patch *patch, cs_moment now);

// Sets the owners of the patches that go on, and updates their tracks. It takes `patches`, and returns them
// with the guests.
cs_patches *cs_link_centres(cs_movers *movers, cs_spool *tracks, cs_patches *patches, cs_moment now,
                            cs_reach reach);

// After the last step before a gap or the series' end. Those that are guests then count up to it.
void cs_movers_end(cs_movers *movers, cs_spool *tracks, int64_t step);

#endif
