// An operation is one file in this folder, and a line in CS_OPERATIONS. The file says all about it: its
// attributes, channels and parameters, and the primitives of its forward and backward pass.
#ifndef CS_CORE_OPS_OPERATION_H
#define CS_CORE_OPS_OPERATION_H

#include "core/base/error.h"
#include "core/net/node.h"

#define CS_OPERATIONS(X)                                                                                     \
    X(input)                                                                                                 \
    X(parameter)                                                                                             \
    X(convolution)                                                                                           \
    X(transposed_convolution)                                                                                \
    X(dense)                                                                                                 \
    X(batch_normalisation)                                                                                   \
    X(relu)                                                                                                  \
    X(prelu)                                                                                                 \
    X(sigmoid)                                                                                               \
    X(dropout)                                                                                               \
    X(add)                                                                                                   \
    X(multiply)                                                                                              \
    X(concatenate)                                                                                           \
    X(pad_or_cut)                                                                                            \
    X(slice)                                                                                                 \
    X(max_pool)                                                                                              \
    X(average_pool)                                                                                          \
    X(global_average_pool)                                                                                   \
    X(resize)

typedef struct {
    int inputs, input_channels[CS_MAX_NODE_INPUTS];
    // The operation fills these in. The channels start as the first input's.
    int channels;
    cs_parameter parameters[CS_NODE_PARAMETERS]; // named by their role; rank 0 where there is none
} cs_declaration;

struct cs_lowering; // see core/net/lowering.h

typedef struct {
    const char *name;
    int least_inputs, most_inputs;
    bool sized_by_second; // a second input gives only the result's size
    // What holds on every grid. It checks the attributes, which are within their limits. May be NULL.
    bool (*declare)(const cs_node *node, cs_declaration *declared, cs_error *error);
    bool (*lower)(struct cs_lowering *lowering, const cs_node *node, cs_error *error);
} cs_operation;

#define CS_DECLARE_OPERATION(name) extern const cs_operation cs_##name##_operation;
CS_OPERATIONS(CS_DECLARE_OPERATION)

// NULL if there is none.
const cs_operation *cs_operation_named(const char *name);

// How many of a node's inputs have their values read.
int cs_data_inputs(const cs_node *node);

cs_parameter cs_vector_parameter(const char *role, int channels, float initial);

// For two inputs, of which one may have a single channel.
bool cs_declare_broadcast(const cs_node *node, cs_declaration *declared, cs_error *error);

#endif
