// Measuring the events of one time step.
#ifndef CS_EVENTS_MEASURE_H
#define CS_EVENTS_MEASURE_H

#include "core/geo/sphere.h"
#include "src/events/patches.h"
#include "src/events/quantities.h"

// One event in one step: all its patches together.
typedef struct {
    int64_t event, patches;
    cs_shape shape;
    double values[CS_MAX_QUANTITIES];
} cs_sighting;

// The patches' owners are events. `fields` (channels, height, width) is read only if there are quantities.
// The caller frees the result.
cs_sighting *cs_measure_step(const cs_grid *grid, const cs_patches *patches, const cs_quantities *quantities,
                             const float *fields, int64_t *count);

#endif
