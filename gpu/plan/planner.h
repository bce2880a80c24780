// The planner's tools. A buffer lives from the first to the last step that takes its address, so take an
// address just before adding the step that uses it, and never keep one for a later step.
#ifndef CS_GPU_PLAN_PLANNER_H
#define CS_GPU_PLAN_PLANNER_H

#include "gpu/plan/plan.h"

// A view without its address.
typedef struct {
    cs_view view;
    size_t offset; // in values
    int buffer;
    bool partial;    // of a tensor's value: some of its stored pixels are not here
    int last_reader; // of a tensor's value: the last operation that reads it here
} cs_place;

typedef struct {
    cs_place *places;
    int count;
} cs_places;

// A convolution that waits for the kernel which finishes a tensor's value or gradient. It has no addresses
// yet.
typedef struct {
    int tensor;
    cs_place place;
    size_t filter; // among the packed ones, in values
    cs_filtered_source source;
} cs_waiting_filter;

// What a layer's forward pass leaves for batch normalisation's backward pass.
typedef struct {
    cs_place raw;
    int moments;
} cs_kept_norm;

// A vector parameter's gradient, whose partial sums (blocks, channels) are added up with its bucket.
typedef struct {
    int partial_sums, blocks, parameter;
} cs_open_sum;

// The rows of one tensor that go to one band and come from it, each packed in an array of their own.
typedef struct {
    int tensor, part;
    cs_place sent, received;
} cs_transfer;

// For one forward pass and the backward pass after it.
typedef struct {
    cs_plan *plan;
    const cs_graph *graph;
    bool training;
    int op;
    // By tensor. A value is written to every one of its places; a gradient is the sum of its places.
    cs_places *values, *gradients;
    cs_place *operands;  // by bank
    cs_place *carried;   // by operation: the result that a rider shares, and later that result's gradient
    int open_rides;      // riders whose filter's gradient is still to come
    cs_kept_norm *norms; // by layer
    int *open_bits;      // by layer: their buffer
    cs_waiting_filter *waiting;
    int waiting_count;
    int slopes; // the loss's
    cs_open_sum *open_sums;
    int open_sum_count;
    cs_transfer *transfers;         // of the halo that is on its way; else NULL
    int transfer_count, swap_count; // a band needs no message to itself
} cs_planner;

// planner.c

int cs_new_buffer(cs_plan *plan, size_t bytes);
void *cs_address(cs_plan *plan, int buffer);
void *cs_new_resident(cs_plan *plan, size_t bytes); // NULL for 0 bytes
const void *cs_add_table(cs_plan *plan, const void *entries, size_t bytes);
void cs_add_step(cs_plan *plan, int op, cs_step step);
void cs_add_launch(cs_plan *plan, int op, cs_launch launch);
int cs_blocks_for(const cs_plan *plan, size_t threads);
float *cs_parameter_address(const cs_plan *plan, cs_slot slot, int parameter); // NULL for CS_NONE

cs_place cs_new_array(cs_plan *plan, int first_row, int rows, int columns, int channels);
cs_place cs_new_array_of(cs_plan *plan, const cs_tensor *tensor);
cs_place cs_new_array_like(cs_plan *plan, cs_place model);
size_t cs_array_bytes(const cs_plan *plan, cs_place array);
cs_place cs_slice(cs_place array, int channel);
// Rows `first` up to `end` of an array of one sample, as an array.
cs_place cs_rows_of(cs_place array, int first, int end);
cs_view cs_view_of(cs_plan *plan, cs_place place);
void cs_add_place(cs_places *list, cs_place place);
#define CS_ONE_PLACE(place) ((cs_places){&(place), 1})

// Among the places that hold all of a tensor's value, the one that is read last, as a source.
cs_place cs_value_source(const cs_planner *planner, int tensor);
// Makes sure that all of a tensor lies somewhere until operation `reader`.
void cs_keep_whole(cs_planner *planner, int tensor, int reader);
// A further term of a tensor's gradient, to be written.
cs_place cs_new_gradient(cs_planner *planner, int tensor);
// Notes that the next step reads or writes so much of a view.
void cs_count_traffic(cs_plan *plan, const cs_view *view, int rows, int channels);
// A table of them on the device, which is counted likewise.
const cs_view *cs_add_views(cs_plan *plan, cs_places list, int rows, int channels);

// The arguments that move all stored rows of a tensor; then the blocks along x that such a move takes.
cs_move_arguments cs_move_of(const cs_plan *plan, const cs_tensor *tensor);
int cs_move_blocks(const cs_plan *plan, const cs_move_arguments *move);
// Gives a move its views, and counts its traffic.
cs_move_arguments cs_bind_move(cs_plan *plan, cs_move_arguments move, cs_places sources, cs_places targets);
void cs_add_move(cs_planner *planner, cs_kernel kernel, cs_move_arguments move, cs_places sources,
                 cs_places targets);

// Clears an array's rows outside those from `begin` up to `end`, where nothing else writes.
void cs_clear_other_rows(cs_planner *planner, cs_place array, int begin, int end);

// sums.c

// Adds up partial sums (blocks, values), and returns the buffer of the totals.
int cs_add_totals(cs_planner *planner, int partial_sums, int blocks, int values, bool all_bands);
void cs_defer_sum(cs_planner *planner, cs_open_sum sum);
void cs_finish_sums(cs_planner *planner);

// filters.c: between the flat parameters and cuDNN's layout.

void cs_plan_packing(cs_plan *plan, bool only_copies);
void cs_plan_collection(cs_plan *plan, size_t begin, size_t end);

// operands.c: the arrays that cuDNN reads and writes, and its view of them.

void cs_plan_operands(cs_planner *planner);
// Enters an operand, or its gradient, among the places of each tensor in it.
void cs_add_slices(cs_planner *planner, const cs_bank *bank, cs_place array, cs_places *by_tensor);
void cs_clear_padding(cs_planner *planner, const cs_bank *bank);
// For a bank's result, or its gradient. A transposed convolution's is uncut.
cs_place cs_new_result(cs_planner *planner, const cs_bank *bank);
// The stride of 2 is taken by whoever writes the operand, so the convolution is a plain one on a quarter of
// the pixels.
bool cs_is_halved(const cs_graph *graph, const cs_op *op);
cs_filter_axis cs_filter_axis_of(const cs_graph *graph, const cs_op *op, int axis);

// filtering.c: convolutions that the kernels of layers.c compute on the way.

// Whether that is better than cuDNN, for all of an operation's forward pass or for one bank's operand
// gradient.
bool cs_filters_forward(const cs_planner *planner, const cs_op *op);
bool cs_filters_backward(const cs_planner *planner, const cs_bank *bank);
// Leaves a bank's term of a layer to them.
void cs_defer_term(cs_planner *planner, const cs_bank *bank, int layer);
// Leaves them the gradient by one entry of a bank.
void cs_defer_gradient(cs_planner *planner, const cs_bank *bank, int entry, cs_place result_gradient);
bool cs_has_waiting_filters(const cs_planner *planner, int tensor);
// As cs_add_move of `activate` or `deactivate`, with the filters that wait for the tensor.
void cs_add_layer_move(cs_planner *planner, int tensor, cs_kernel kernel, cs_move_arguments move,
                       cs_places sources, cs_places targets);

// convolutions.c

void cs_plan_convolution(cs_planner *planner);
void cs_plan_convolution_gradient(cs_planner *planner);

// layers.c: from the banks' results to a layer's output, and from its gradient back to theirs.

void cs_plan_layer(cs_planner *planner, int layer, cs_places terms);
void cs_plan_layer_gradient(cs_planner *planner, int layer, cs_places terms);
void cs_plan_normalisation(cs_planner *planner, bool backward);

// primitives.c

void cs_plan_primitives(cs_planner *planner, bool backward);

// halos.c: an operation plans the halo that stands before it, so that it can work while the rows travel.
// The first says whether any do; the others do nothing if none.

bool cs_plan_halo_start(cs_planner *planner, bool backward);
void cs_plan_halo_end(cs_planner *planner);
void cs_plan_halo_gradient_end(cs_planner *planner);

static inline bool cs_follows_halo(const cs_planner *planner) {
    return planner->op > 0 && planner->graph->ops[planner->op - 1].kind == CS_OP_HALO;
}

// objective.c

void cs_plan_loss(cs_planner *planner);
void cs_plan_loss_gradient(cs_planner *planner);
void cs_plan_update(cs_plan *plan);
void cs_plan_hand_over(cs_plan *plan);

#endif
