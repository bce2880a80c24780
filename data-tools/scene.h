// Synthetic weather: 16 CAM5 fields with cyclones, rivers and their look-alikes, 3 hours a step. A scene
// depends on the seed, the grid and the step alone.
#ifndef CS_DATA_TOOLS_SCENE_H
#define CS_DATA_TOOLS_SCENE_H

#include "core/geo/grid.h"

#include <stdint.h>

// Labelled systems carry their class's number.
typedef enum { CS_CYCLONE = 1, CS_RIVER, CS_DRY_LOW, CS_MOIST_CLUSTER } cs_system_kind;

enum {
    CS_SYSTEMS_OF_A_KIND = 6,
    CS_CROWDED_PAIRS = 16,
    CS_MAX_SYSTEMS = 3 * CS_SYSTEMS_OF_A_KIND + 2 * CS_CROWDED_PAIRS
};

typedef struct {
    uint64_t seed;
    bool crowded; // the cyclones come in many pairs, whose paths cross
} cs_climate;

typedef struct {
    cs_system_kind kind;
    int64_t id;         // the same through its life, and never used again
    double lat, lon;    // of its centre
    double radius;      // degrees; half the width of a river
    double half_length; // of a river, in degrees
    double tilt;        // of a river, in radians from east toward north
    double meander;     // of a river, in degrees
    double strength;    // about 1
} cs_system;

// The systems that are alive at a step; returns how many.
int cs_scene_systems(cs_climate climate, const cs_grid *grid, int64_t step,
                     cs_system systems[CS_MAX_SYSTEMS]);

// Overwrites `fields` (16, height, width) and `labels` (height, width).
void cs_scene_draw(cs_climate climate, const cs_grid *grid, int64_t step, float *fields, uint8_t *labels);

#endif
