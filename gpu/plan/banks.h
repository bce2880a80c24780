// How a graph's layers become cuDNN convolutions, and where their filters lie.
//
// A bank convolves some tensors, side by side in one packed operand, against the stacked filters of all
// layers of the operation that read them. A dense block has one bank for its inputs, and one for each layer's
// output but the last. So the wide input is read once, and a layer's sum is gathered from several banks.
//
// Where climseg's own kernels convolve a block's outputs, one inner bank takes the place of all those. Its
// filter is 0 where a layer would read a later one, and cuDNN computes only its gradient.
//
// A bank of few outputs and one tap may ride with its lender, as further outputs of that filter's central
// tap.
#ifndef CS_GPU_PLAN_BANKS_H
#define CS_GPU_PLAN_BANKS_H

#include "core/net/graph.h"

enum { CS_MOST_LENDERS = 2 }; // to one operation

typedef struct {
    int op;
    int first_entry, entries; // its tensors, in the operation's stack
    int first_layer;          // it feeds the operation's layers from this one (counted from 0) to the last
    int in_channels, out_channels; // with every tensor padded
    // As cuDNN sees them. Groups that padding would tear apart become one filter with zeros between them.
    int groups;
    bool inner, rides;
    bool carries;  // its result ends with CS_LANES channels for a rider
    int lender;    // an earlier bank whose operand it reads too, or CS_NONE
    size_t filter; // where its filter starts among the packed ones, in values
} cs_bank;

typedef struct {
    cs_bank *banks; // by operation, then by first layer
    int count;
    int *first_of_op; // op_count + 1 entries
    size_t filter_values;
    bool fuses; // whether the own kernels may convolve at all
    // By layer: where its filter starts among the positions. That is the parameter's offset, but a layer that
    // shares the filter of an earlier one has a copy, whose positions follow those of all trainable floats.
    size_t *first_position, position_count;
} cs_banks;

void cs_banks_make(cs_banks *banks, const cs_graph *graph, bool fuses);
void cs_banks_free(cs_banks *banks);

// Whether those kernels can serve an operation: its filter is small, and nothing but an activation follows
// it.
bool cs_can_filter(const cs_banks *banks, const cs_graph *graph, const cs_op *op);

// The padded channels of the stack's entries from `begin` up to `end`.
int cs_stack_span(const cs_graph *graph, const cs_op *op, int begin, int end);

// For each trainable float and each value of a copy, its position among the packed filters, or CS_NONE.
void cs_banks_positions(const cs_banks *banks, const cs_graph *graph, int32_t *positions);

#endif
