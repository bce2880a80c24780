// How deep each pixel lies within its patch.
#ifndef CS_EVENTS_DEPTH_H
#define CS_EVENTS_DEPTH_H

#include "core/geo/regions.h"

// Sets the patch's pixels of `plane` to minus their distance in km from the nearest pixel outside it. The
// runs are in rising order. `scratch` is a plane of zeros, and is left so.
void cs_sink_patch(const cs_grid *grid, const cs_pixel_run *runs, int64_t count, float *plane,
                   float *scratch);

#endif
