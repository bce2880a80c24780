// A split sample's probabilities, put together on the first rank of its group.
#ifndef CS_INFERENCE_BANDS_H
#define CS_INFERENCE_BANDS_H

#include "core/base/world.h"
#include "core/net/pixel_rule.h"

typedef struct {
    uint8_t *mask;        // (height, width)
    float *probabilities; // (classes, height, width), or NULL
} cs_joined_bands;

// Adds up the rows that each rank has in host memory, which overlap where copies are mirrored or regridded.
// Collective over `band`; ranks after the first get NULLs.
cs_joined_bands cs_join_bands(const cs_world *band, const cs_planes *own, int height,
                              bool keep_probabilities);
// The sum alone, which allocates nothing. The first rank has `whole`, and `scratch` for one plane of it.
void cs_add_bands(const cs_world *band, const cs_planes *own, const cs_planes *whole, float *scratch);
void cs_joined_bands_free(cs_joined_bands *joined);

#endif
