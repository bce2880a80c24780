// Starting from another model's weights, whose channels, classes or layers may differ.
#ifndef CS_IO_MODEL_WARM_START_H
#define CS_IO_MODEL_WARM_START_H

#include "core/net/definition.h"
#include "io/field/channels.h"

// Overwrites those of `parameters` that the model at `path` has in the same shape. Channels are matched by
// name, and new ones start with zero filters; the head takes the classes that both have. `*report` gets
// lines, to be freed, on what was taken. Fails if nothing fits, and warns if little does. On this rank alone.
bool cs_warm_start(const char *path, const cs_definition *definition, const cs_channels *channels,
                   float *parameters, char **report, cs_error *error);

#endif
