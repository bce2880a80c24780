// Prediction's work on every pixel, in parallel, for the back ends that compute in host memory.
#ifndef CS_CPU_HOST_PIXEL_BACKEND_H
#define CS_CPU_HOST_PIXEL_BACKEND_H

#include "core/net/pixel_backend.h"

cs_pixel_backend *cs_host_pixel_backend_create(void);

// Its `choose`, for probabilities that are in host memory anyway.
void cs_choose_classes(const cs_planes *sums, uint8_t *mask);

#endif
