// The two patterns that save passes over memory. A layer takes in the batch normalisation, ReLU and dropout
// that follow it. Convolutions that each read all that the one before read and wrote become a dense block,
// whose wide input can meet all their filters at once.
#ifndef CS_CORE_NET_FUSION_H
#define CS_CORE_NET_FUSION_H

#include "core/net/lowering.h"

// The layer that writes the node's input and may take the node in, or NULL. Whoever changes it then calls
// cs_set_result with its output.
cs_layer *cs_open_layer(const cs_lowering *lowering);

// Whether the node, a centred convolution, becomes one more layer of the last op.
bool cs_extend_dense_block(const cs_lowering *lowering);

// A concatenation "down0" gives its name to the op before it, if that is "down0/layer0".
void cs_name_dense_block(const cs_lowering *lowering);

#endif
