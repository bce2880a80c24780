// What a user chooses about a network.
#ifndef CS_CORE_NETWORKS_SIZES_H
#define CS_CORE_NETWORKS_SIZES_H

#include <stdbool.h>

enum {
    CS_MAX_LEVELS = 12, // entries of --blocks
    CS_MAX_FILTER_SIZE = 15,
    CS_MAX_WINDOW = 15, // time steps
};

typedef struct {
    // Index into cs_network_names. A stored graph of no such kind has CS_NONE, its channels and its classes.
    int kind;
    int channels; // of the input, in one time step
    int window;   // the time steps that the input holds, one after the other; 0 for a 2-D network
    int classes;
    int stem, growth, filter_size;
    int levels, blocks[CS_MAX_LEVELS];
    bool batchnorm, periodic;
    double dropout;
} cs_network;

static inline int cs_network_steps(const cs_network *network) {
    return network->window > 0 ? network->window : 1;
}

#endif
