// How a graph's layers become cuDNN convolutions, and where their filters lie.
//
// A bank convolves some tensors, side by side in one packed operand, against the stacked filters of all
// layers of the operation that read them. A dense block has one bank for its inputs, and one for each layer's
// output but the last. So the wide input is read once, and a layer's sum is gathered from several banks.
#ifndef CS_GPU_PLAN_BANKS_H
#define CS_GPU_PLAN_BANKS_H

#include "core/net/graph.h"

typedef struct {
    int op;
    int first_entry, entries; // its tensors, in the operation's stack
    int first_layer;          // it feeds the operation's layers from this one (counted from 0) to the last
    int in_channels, out_channels; // with every tensor padded
    // As cuDNN sees them. Groups that padding would tear apart become one filter with zeros between them.
    int groups;
    int lender;    // an earlier bank whose operand it reads too, or CS_NONE
    size_t filter; // where its filter starts among the packed ones, in values
} cs_bank;

typedef struct {
    cs_bank *banks; // by operation, then by first layer
    int count;
    int *first_of_op; // op_count + 1 entries
    size_t filter_values;
    // By layer: where its filter starts among the positions. That is the parameter's offset, but a layer that
    // shares the filter of an earlier one has a copy, whose positions follow those of all trainable floats.
    size_t *first_position, position_count;
} cs_banks;

void cs_banks_make(cs_banks *banks, const cs_graph *graph);
void cs_banks_free(cs_banks *banks);

// The padded channels of the stack's entries from `begin` up to `end`.
int cs_stack_span(const cs_graph *graph, const cs_op *op, int begin, int end);

// For each trainable float and each value of a copy, its position among the packed filters, or CS_NONE.
void cs_banks_positions(const cs_banks *banks, const cs_graph *graph, int32_t *positions);

#endif
