// A kind of network is one file in this folder, and a line in CS_ARCHITECTURES.
#ifndef CS_CORE_NETWORKS_ARCHITECTURE_H
#define CS_CORE_NETWORKS_ARCHITECTURE_H

#include "core/networks/builder.h"
#include "core/networks/sizes.h"

// Their order is that of cs_network's `kind`.
#define CS_ARCHITECTURES(X) X(tiramisu) X(unet) X(cgnet)

typedef struct {
    // Changes a preset's sizes to this kind's defaults; may be NULL.
    void (*set_defaults)(cs_network *network);
    // Adds the nodes from the input to the logits.
    void (*build)(cs_builder *builder, const cs_network *network, int input);
    bool fixed;        // it has one size, so no option may change its defaults, but for --periodic
    bool standardises; // its inputs are normalised by mean and deviation
    unsigned channels; // its default CAM5 fields, a bit each; 0 leaves them to the preset
} cs_architecture;

#define CS_DECLARE_ARCHITECTURE(name) extern const cs_architecture cs_##name;
CS_ARCHITECTURES(CS_DECLARE_ARCHITECTURE)

#endif
