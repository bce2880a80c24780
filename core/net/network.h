// What a user chooses about a network, and all that a model file needs to rebuild it.
#ifndef CS_CORE_NET_NETWORK_H
#define CS_CORE_NET_NETWORK_H

#include "core/base/error.h"

enum {
    CS_MAX_LEVELS = 12,       // entries of --blocks
    CS_MAX_BLOCK_LAYERS = 64, // one entry of --blocks
    CS_MAX_FILTER_SIZE = 15,
    CS_MAX_WIDTH = 16384, // channels that one layer reads or writes
    CS_MAX_CLASSES = 16,
    CS_MAX_GRID_SIDE = 65535,
};

// The names of the kinds of network, ended by NULL: "tiramisu", "unet".
extern const char *const cs_network_names[];

typedef struct {
    int kind;     // index into cs_network_names
    int channels; // of the input
    int classes;
    int stem, growth, filter_size;
    int levels, blocks[CS_MAX_LEVELS];
    bool batchnorm, periodic;
    double dropout;
} cs_network;

// "deep", "wide", "small", ended by NULL.
extern const char *const cs_preset_names[];

typedef struct {
    cs_network network;
    int channel_indices[16]; // the first network.channels count: which of the 16 CAM5 fields
} cs_preset;

// The defaults of that kind of network under that preset.
cs_preset cs_preset_of(int kind, int preset);

// Fails as wrong usage, naming the option, for a value outside the limits.
bool cs_network_check(const cs_network *network, cs_error *error);

#endif
