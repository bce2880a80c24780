// Measuring the events of one time step.
#ifndef CS_EVENTS_MEASURE_H
#define CS_EVENTS_MEASURE_H

#include "src/events/fields.h"
#include "src/events/patches.h"

// What follows from the fields that are known by name. Each is NaN where it does not apply.
typedef struct {
    double pressure, wind;                             // of a cyclone: at its centre, and the strongest
    double transport, transport_east, transport_north; // of the others: the strongest, and sums over the area
    double rain;                                       // m3/s
    double shore_lat, shore_lon;                       // where one of the others meets land
} cs_vitals;

#define CS_NO_VITALS ((cs_vitals){NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN})

#define CS_KNOT (1852.0 / 3600) // m/s

// Adds to a sum that is NaN until some value is not.
static inline void cs_add_known(double *sum, double value) {
    if (!isnan(value))
        *sum = (isnan(*sum) ? 0 : *sum) + value;
}

// One event in one step: all its patches together.
typedef struct {
    int64_t event, patches, class_id, at_edge;
    cs_shape shape; // with a cyclone's centre in place of its centroid
    cs_vitals vitals;
    double values[CS_MAX_QUANTITIES];
} cs_sighting;

typedef struct {
    const cs_grid *grid;
    const cs_quantities *quantities;
    const uint8_t *land; // may be NULL
    cs_planes planes[CS_FIELD_GROUPS];
} cs_scene;

// The patches' owners are events. The caller frees the result.
cs_sighting *cs_measure_step(const cs_scene *scene, const cs_patches *patches, int64_t *count);

#endif
