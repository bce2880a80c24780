// Normalisation by minimum and maximum, or by mean and deviation.
#ifndef CS_IO_FIELD_NORMALIZATION_H
#define CS_IO_FIELD_NORMALIZATION_H

#include "core/base/world.h"
#include "io/field/channels.h"
#include "io/field/scaling.h"

#include <stdint.h>

// A channel that has seen no value has min = +inf and max = -inf, and normalises to 0 like a constant one.
typedef struct {
    int channels;
    bool standard; // by mean and deviation: `min` is the mean, and `max` lies one deviation above it
    float min[CS_MAX_CHANNELS], max[CS_MAX_CHANNELS];
} cs_normalization;

cs_normalization cs_normalization_empty(int channels);

// Widens it to hold `fields` (channels, pixels), leaving out NaN; or to hold `other`.
void cs_normalization_widen(cs_normalization *range, const float *fields, int64_t pixels);
void cs_normalization_merge(cs_normalization *range, const cs_normalization *other);
// Widens it to hold those of all ranks. Collective.
void cs_normalization_join(cs_normalization *range, MPI_Comm comm);

// A NULL range keeps physical values.
cs_scaling cs_scaling_of(const cs_normalization *range, int channel);

// result = (fields - min) / (max - min), and 0 for NaN; both (channels, pixels), and they may be one array.
void cs_normalize(const cs_normalization *range, const float *fields, int64_t pixels, float *result);

#endif
