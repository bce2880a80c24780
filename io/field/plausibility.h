// Which values no weather has. They come from a fill value that is not declared, or from wrong units.
#ifndef CS_IO_FIELD_PLAUSIBILITY_H
#define CS_IO_FIELD_PLAUSIBILITY_H

#include <stdbool.h>

typedef struct {
    float least, most; // well beyond any weather on Earth
    float absurd;      // no mere slip of a model is this far from 0
} cs_plausible;

// For a channel in `units`. Those that the file does not state may not be its real ones, so less is absurd.
cs_plausible cs_plausible_values(const char *name, const char *units, bool stated);

// The one of `min` and `max` that lies outside `least` to `most`, or NaN.
float cs_value_outside(float min, float max, float least, float most);

#endif
