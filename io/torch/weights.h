// A state dict's tensors as the parameters of a network whose layers are named after PyTorch's modules.
#ifndef CS_IO_TORCH_WEIGHTS_H
#define CS_IO_TORCH_WEIGHTS_H

#include "core/net/definition.h"
#include "io/torch/state_dict.h"

// Parameter a.b/weight comes from a.b.weight; gamma, beta, mean, var and slope from PyTorch's names for them.
// Shapes must agree but for axes of length 1, and only counters of batches may be left over. Returns a flat
// buffer that the caller frees, or NULL. `network` is for messages.
float *cs_torch_parameters(const cs_state_dict *dict, const cs_definition *definition, const char *network,
                           cs_error *error);

#endif
