// Threshold rules for atmospheric rivers and tropical cyclones.
#ifndef CS_DATA_TOOLS_THRESHOLD_H
#define CS_DATA_TOOLS_THRESHOLD_H

#include "data-tools/laplacian.h"

#include <stdint.h>

enum { CS_CYCLONE = 1, CS_RIVER = 2 }; // the classes

// Planes (height, width) in CAM5's units, with NaN for missing values; NULL where the file lacks one.
typedef struct {
    const cs_grid *grid;
    const float *vapour, *transport, *pressure, *east_wind, *north_wind, *temperature;
    const cs_laplacian_row *laplacian; // of the grid
} cs_weather;

typedef struct {
    double tmq, taper, tmq_length, tmq_width;
    double laplacian, latitude, area;
    bool fixed_ivt; // the next three take the place of the three before
    double ivt, ivt_length, ivt_aspect;
} cs_river_rule;

typedef struct {
    double max_latitude, rise, rise_distance, wind, warm_core, moist_core, radius;
} cs_cyclone_rule;

typedef struct {
    double lat, lon, pressure, wind;
} cs_cyclone;

// Both set the pixels that they find to their class, leave the others, and return how many systems they
// found.

// By `transport` if there is one, else by `vapour`.
int cs_label_rivers(const cs_weather *weather, const cs_river_rule *rule, uint8_t *labels);
// Needs `pressure`, both winds, and `vapour` or `temperature`. The first `capacity` are described in `found`.
int cs_label_cyclones(const cs_weather *weather, const cs_cyclone_rule *rule, uint8_t *labels,
                      cs_cyclone *found, int capacity);

#endif
