// What an operation's `lower` works with. It fetches its inputs, makes its output, and lists the primitives
// of its forward and backward pass.
#ifndef CS_CORE_NET_LOWERING_H
#define CS_CORE_NET_LOWERING_H

#include "core/net/graph.h"

// A node's result: tensors of one size, side by side.
typedef struct {
    int *tensors, count;
} cs_tensor_list;

typedef struct cs_lowering {
    cs_graph *graph;
    const cs_node *node;     // that is being lowered
    cs_tensor_list *results; // by node
    int *readers;            // by node: how many inputs name it
    bool fuses;
    int fetched[CS_MAX_NODE_INPUTS], fetched_count;
} cs_lowering;

// An input as one tensor, which copies it if it is a list.
int cs_fetch_input(cs_lowering *lowering, int input);
// A node's result as one tensor.
int cs_join(cs_lowering *lowering, int node);
const cs_tensor_list *cs_input_list(const cs_lowering *lowering, int input);
// An input's size, step and reach.
cs_tensor cs_input_grid(const cs_lowering *lowering, int input);

// The grid that a window makes of the first input's. Fails where the window does not fit.
bool cs_grid_under_window(const cs_lowering *lowering, const cs_axis *axes, cs_tensor *grid, cs_error *error);
bool cs_check_grid(double height, double width, cs_error *error);

void cs_set_result(cs_lowering *lowering, const int *tensors, int count);
// A tensor that no op writes yet, on that grid.
int cs_add_tensor(cs_graph *graph, cs_tensor grid, int channels);

// Each begins an op. The first reads the fetched inputs and returns the node's result.
int cs_begin_primitives(cs_lowering *lowering, cs_tensor grid);
cs_op *cs_begin_op(cs_lowering *lowering, cs_op_kind kind, const int *inputs, int count);
// A further input of the last op.
void cs_add_op_input(cs_lowering *lowering, int tensor);
// A layer of the last op, without parameters as yet. Its output is the node's result.
cs_layer *cs_add_layer(cs_lowering *lowering, cs_tensor grid);
// A tensor that only the last op's primitives use.
int cs_add_temporary(cs_lowering *lowering, cs_tensor grid, int channels);

// A primitive whose result is a gradient that nobody needs is left out. The operands are copied.
void cs_forward(cs_lowering *lowering, cs_operand result, cs_primitive primitive);
void cs_backward(cs_lowering *lowering, cs_operand result, cs_primitive primitive);

// Adds a pointwise primitive's values to the gradient of a tensor that may have been broadcast.
void cs_backward_broadcast(cs_lowering *lowering, int tensor, cs_primitive terms);
// The grid of two inputs, of which one may be global.
bool cs_broadcast_grid(const cs_lowering *lowering, cs_tensor *grid, cs_error *error);
// One pixel.
cs_tensor cs_global_grid(void);

#define CS_OPERAND(kind, index) ((cs_operand){kind, index, 0})
#define CS_VALUE_OF(tensor) CS_OPERAND(CS_VALUE, tensor)
#define CS_GRADIENT_OF(tensor) CS_OPERAND(CS_GRADIENT, tensor)
#define CS_NUMBER(value) ((cs_operand){CS_CONSTANT, CS_NONE, value})

// These last to the end of the enclosing block.
#define CS_APPLY(which, a, b, c, d)                                                                          \
    ((cs_primitive){                                                                                         \
        .function = (which), .operands = (cs_operand[]){a, b, c, d}, .operand_count = CS_FUNCTION_OPERANDS})
#define CS_PRODUCT(a, c) CS_APPLY(CS_AFFINE, a, CS_NUMBER(0), c, CS_NUMBER(0))
#define CS_COPY(a) CS_PRODUCT(a, CS_NUMBER(1))

static inline cs_primitive cs_summed(cs_primitive_kind kind, cs_primitive terms) {
    terms.kind = kind;
    return terms;
}

#endif
