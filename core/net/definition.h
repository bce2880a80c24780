// A network as it is stored: nodes that each read earlier ones, and their parameters. The first node is the
// input and the last gives the logits. It holds for every grid; graph.h lowers it on one.
#ifndef CS_CORE_NET_DEFINITION_H
#define CS_CORE_NET_DEFINITION_H

#include "core/base/error.h"
#include "core/net/node.h"

#include <stdint.h>

typedef struct {
    cs_node *nodes;
    int *inputs; // of all nodes, as indices of nodes
    // By offset: the trainable ones as the backward pass finishes them, then the others.
    cs_parameter *parameters;
    int node_count, input_count, parameter_count;
    size_t trainable_floats, parameter_floats; // the flat buffer has no gaps
} cs_definition;

cs_name cs_name_of(const char *format, ...) __attribute__((format(printf, 1, 2)));

// Checks a node, which may come from anywhere, and appends it. A definition starts as zeros.
bool cs_definition_add(cs_definition *definition, cs_node node, const int *inputs, int count,
                       cs_error *error);
// After the last node: checks the whole, and lays out the parameters.
bool cs_definition_finish(cs_definition *definition, cs_error *error);

cs_definition cs_definition_copy(const cs_definition *definition);
void cs_definition_free(cs_definition *definition);

static inline const int *cs_node_inputs(const cs_definition *definition, const cs_node *node) {
    return definition->inputs + node->first_input;
}

static inline int cs_definition_classes(const cs_definition *definition) {
    return definition->nodes[definition->node_count - 1].channels;
}

// The last node with a filter on the way to the logits, or CS_NONE.
int cs_definition_head(const cs_definition *definition);

// The same network between other numbers of channels and classes, where its operations allow that. `resized`
// is safe to free after a failure.
bool cs_definition_resize(cs_definition *resized, const cs_definition *definition, int channels, int classes,
                          cs_error *error);

// Whether any node wraps round that axis; and the same network padded with zeros on it.
bool cs_definition_wraps(const cs_definition *definition, int axis);
void cs_definition_unwrap(cs_definition *definition, int axis);

// Whether one flat buffer of parameters serves both.
bool cs_definition_same_parameters(const cs_definition *a, const cs_definition *b);

// The parameter of that name, or NULL.
const cs_parameter *cs_definition_find(const cs_definition *definition, const char *name);

// Fresh parameters, parameter_floats of them. Filters are He-uniform.
void cs_definition_initialise(const cs_definition *definition, uint64_t seed, float *parameters);

#endif
