// A kind of network is one file in this folder, and a line in CS_ARCHITECTURES.
#ifndef CS_CORE_NETWORKS_ARCHITECTURE_H
#define CS_CORE_NETWORKS_ARCHITECTURE_H

#include "core/networks/builder.h"
#include "core/networks/sizes.h"

// Their order is that of cs_network's `kind`.
#define CS_ARCHITECTURES(X) X(tiramisu) X(unet) X(deeplab)

typedef struct {
    // Changes a preset's sizes to this kind's defaults; may be NULL.
    void (*set_defaults)(cs_network *network);
    // Adds the nodes from the input to the logits.
    void (*build)(cs_builder *builder, const cs_network *network, int input);
} cs_architecture;

#define CS_DECLARE_ARCHITECTURE(name) extern const cs_architecture cs_##name;
CS_ARCHITECTURES(CS_DECLARE_ARCHITECTURE)

#endif
