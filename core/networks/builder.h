// The words in which a network is described. Each call appends nodes and returns the last one's index. After
// a failure the calls do nothing, and cs_builder_finish reports it.
#ifndef CS_CORE_NETWORKS_BUILDER_H
#define CS_CORE_NETWORKS_BUILDER_H

#include "core/base/numeric.h"
#include "core/net/definition.h"

typedef struct {
    cs_definition definition;
    bool batchnorm, periodic; // of its units and windows
    double dropout;
    int filters; // so far; a unit's dropout takes its filter's number as its stream
    bool failed;
    cs_error error;
} cs_builder;

#define CS_INPUTS(...) (const int[]){__VA_ARGS__}, CS_COUNT(((const int[]){__VA_ARGS__}))

// Any operation. `node` has its attributes.
int cs_add_node(cs_builder *builder, const char *operation, cs_name name, cs_node node, const int *inputs,
                int count);
int cs_channels_of(const cs_builder *builder, int node);

int cs_add_input(cs_builder *builder, int channels);
// A square window that is padded to give the size divided by the stride, rounded up.
cs_node cs_window(const cs_builder *builder, int kernel, int stride);
// One input is returned as it is.
int cs_add_concatenation(cs_builder *builder, cs_name name, const int *inputs, int count);
// With a bias.
int cs_add_convolution(cs_builder *builder, cs_name name, int input, int kernel, int stride, int channels);
// The attributes of a unit's batch normalisation.
cs_node cs_unit_normalisation(cs_name weights);
// ReLU, and dropout if the builder has it.
int cs_add_activation(cs_builder *builder, cs_name name, int input, int stream);
// Convolution, batch normalisation if the builder has it, ReLU and dropout.
int cs_add_unit(cs_builder *builder, cs_name name, int input, int kernel, int stride, int channels);
// Units NAME/layer0, ..., each reading the input and all before it. Returns their outputs side by side, after
// the input if it `keeps_input`.
int cs_add_dense_block(cs_builder *builder, cs_name name, int input, int kernel, int growth, int layers,
                       bool keeps_input);
// The attributes of a transposed convolution with a stride of 2 and a bias.
cs_node cs_doubling(const cs_builder *builder, int kernel, int channels);
// Doubles the resolution, to that of `like`.
int cs_add_transposed(cs_builder *builder, cs_name name, int input, int kernel, int channels, int like);

// Hands the definition over; after a failure it is empty.
bool cs_builder_finish(cs_builder *builder, cs_definition *definition, cs_error *error);

#endif
