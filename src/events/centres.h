// The centres of the cyclones of one step, and the division of patches that hold several.
#ifndef CS_EVENTS_CENTRES_H
#define CS_EVENTS_CENTRES_H

#include "core/geo/lows.h"
#include "src/events/patches.h"

// It starts as zeros but for the first two.
typedef struct {
    const cs_grid *grid;
    const cs_events_settings *settings;
    cs_low_finder lows;
    float *scratch; // two planes of zeros
} cs_centre_finder;

// By `pressure`, or if that is NULL by shape. It takes `patches`, and returns the block that replaces it.
cs_patches *cs_find_centres(cs_centre_finder *finder, cs_patches *patches, const float *pressure);
void cs_centre_finder_free(cs_centre_finder *finder);

#endif
