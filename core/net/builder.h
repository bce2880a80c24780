// The vocabulary in which a network is described. Each call appends one operation and returns its tensors.
#ifndef CS_CORE_NET_BUILDER_H
#define CS_CORE_NET_BUILDER_H

#include "core/net/graph.h"

enum { CS_MAX_STACK = 2 * CS_MAX_BLOCK_LAYERS + 2 };

// Tensors of one resolution, read as if concatenated.
typedef struct {
    int count, tensors[CS_MAX_STACK];
} cs_stack;

typedef struct {
    char text[CS_NAME_SIZE];
} cs_name;

cs_name cs_name_of(const char *format, ...) __attribute__((format(printf, 1, 2)));

int cs_stack_channels(const cs_graph *graph, const cs_stack *stack);
cs_stack cs_stack_join(const cs_stack *first, const cs_stack *second);
cs_stack cs_stack_last(const cs_stack *stack, int count);

// Starts a graph and returns its input.
cs_stack cs_graph_begin(cs_graph *graph, const cs_network *network, int height, int width);

// Convolution, batch normalisation if the network has it, ReLU and dropout.
cs_stack cs_add_unit(cs_graph *graph, cs_name name, const cs_stack *input, int kernel, int stride,
                     int channels);

// Units NAME/layer0, ..., each reading all before it. Returns the input with their outputs appended.
cs_stack cs_add_dense_block(cs_graph *graph, cs_name name, const cs_stack *input, int kernel, int growth,
                            int layers);

// Doubles the resolution, to that of `like`.
cs_stack cs_add_transposed(cs_graph *graph, cs_name name, const cs_stack *input, int kernel, int channels,
                           const cs_stack *like);

// `input` is one tensor.
cs_stack cs_add_max_pool(cs_graph *graph, cs_name name, const cs_stack *input);

// Adds the head and lays out the parameters.
void cs_graph_end(cs_graph *graph, const cs_stack *features);

// A kind of network. To add one, write its file and list it in network.c.
typedef struct {
    // Changes a preset's sizes to this kind's defaults; may be NULL.
    void (*set_defaults)(cs_network *network);
    // Returns what the head reads.
    cs_stack (*build)(cs_graph *graph, const cs_stack *input);
} cs_architecture;

extern const cs_architecture cs_tiramisu, cs_unet;
const cs_architecture *cs_architecture_of(int kind);

#endif
