// Starting from another model's weights, whose channels, classes or layers may differ.
#ifndef CS_IO_MODEL_WARM_START_H
#define CS_IO_MODEL_WARM_START_H

#include "core/net/graph.h"
#include "io/field/channels.h"

// Overwrites those of `parameters` that the file's /weights has in the same shape. The first layer also takes
// the filters of the channels that both name, and the head those of the classes that both have. `*report`
// gets lines, to be freed, on what was taken. Fails if nothing fits. On this rank alone.
bool cs_warm_start(const char *path, const cs_graph *graph, const cs_channels *channels, float *parameters,
                   char **report, cs_error *error);

#endif
