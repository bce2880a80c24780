// How to apply models: the options that climseg-eval and climseg-predict share.
#ifndef CS_INFERENCE_INFERENCE_H
#define CS_INFERENCE_INFERENCE_H

#include "core/net/backend.h"
#include "io/field/filling.h"
#include "src/options/data_options.h"
#include "src/options/options.h"

typedef struct {
    cs_text_list models, channels;
    cs_missing_rule missing;
    bool regrid, mirror;
    int rolls;
    cs_real_list min_areas_km2;
    cs_backend_kind backend;
    cs_dtype dtype;
    int spatial_partitions, read_threads;
    cs_int_list tile;
    int overlap; // 0 for the network's reach
    double max_memory;
} cs_inference;

extern const cs_option cs_inference_options[];

#endif
