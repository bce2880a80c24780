#include "src/inference/inference.h"

#include <math.h>

const cs_option cs_inference_options[] = {
    {"model", CS_FIELD(cs_inference, models), .value_name = "FILE...",
     .help = "A model file or checkpoint. The probabilities of several are averaged."},
    {"channels", CS_FIELD(cs_inference, channels), .value_name = "NAME...",
     .help = "The files' variables for the model's inputs, in order, where their names are not recognised; "
             "or some of them, as in U850=u."},
    {"missing", CS_FIELD(cs_inference, missing), .choices = cs_missing_rule_names, .fallback = "nearest",
     .help =
         "What the network sees of a missing value: one filled in from around it, or the channel's minimum."},
    {"regrid", CS_FIELD(cs_inference, regrid), .fallback = "yes",
     .help = "Take data on another spacing to the model's, and the probabilities back."},
    {"mirror", CS_FIELD(cs_inference, mirror),
     .help = "Average with a copy that is mirrored north to south."},
    {"rolls", CS_FIELD(cs_inference, rolls), .fallback = "1", CS_RANGE(1, 64),
     .help = "Average over so many copies of a global grid, rolled evenly in longitude."},
    {"min-area", CS_FIELD(cs_inference, min_areas_km2), .value_name = "KM2...", CS_RANGE(0, INFINITY),
     .help = "Clear a mask's smaller patches: one area, or one for each class after the background."},
    {"backend", CS_FIELD(cs_inference, backend), .choices = cs_backend_names, .fallback = "auto",
     .help = "What runs the network."},
    {"dtype", CS_FIELD(cs_inference, dtype), .choices = cs_dtype_names, .fallback = "auto",
     .help = "The precision of the network's values."},
    {"spatial-partitions", CS_FIELD(cs_inference, spatial_partitions), .fallback = "1", CS_RANGE(1, 65535),
     .help = "Each group of so many ranks shares a sample, as bands of latitude."},
    {"tile", CS_FIELD(cs_inference, tile), .value_name = "H W", .count = 2, CS_RANGE(1, CS_MAX_GRID_SIDE),
     .help =
         "Run the network on tiles of about this size. Without it, only a grid that does not fit is tiled."},
    {"overlap", CS_FIELD(cs_inference, overlap), CS_RANGE(1, CS_MAX_GRID_SIDE),
     .help =
         "Pixels to discard at a tile's cuts. Without it, the network's whole reach, which leaves no seams."},
    {"max-memory", CS_FIELD(cs_inference, max_memory), .unit = CS_UNIT_BYTES, CS_RANGE(1, INFINITY),
     .help = "Tile so that the networks take no more than this on a rank. Without it, what is free decides."},
    {"read-threads", CS_FIELD(cs_inference, read_threads), .fallback = "0", CS_RANGE(0, 64),
     .help = "Threads of each rank that read ahead. With 0 their number follows from the cores."},
    {0},
};
