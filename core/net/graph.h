// A network lowered on one grid, which is all that a back end sees: tensors, and the ops between them.
//
// Every tensor is written by one op. A convolution reads a list of tensors as if they were concatenated, so
// nothing is copied to join them.
#ifndef CS_CORE_NET_GRAPH_H
#define CS_CORE_NET_GRAPH_H

#include "core/net/definition.h"
#include "core/net/primitive.h"

#include <stdio.h>

enum { CS_MAX_BLOCK_LAYERS = 64 }; // of one op

typedef struct {
    int channels, height, width; // of the whole sample
    // One pixel, of a global mean or a parameter. Every band has all of its value and a term of its gradient.
    bool global;
    double step[CS_AXES]; // input pixels from one pixel to the next
    double reach;         // no input pixel further away than this affects a pixel
    bool has_gradient;    // it depends on a parameter
    bool zero;            // everywhere and always
    // Written through ReLU and dropout: it is 0 exactly where its gradient is blocked.
    bool activated;
    double dropout;
    int stream; // of dropout's random bits

    double band_step; // `step` of the rows, made the same for all tensors of this height
    int margin;       // rows that a band stores on either side of its own
    // The rows that this rank stores, and among them those that it answers for, both counted in the whole
    // sample. Tensors of one height store the same rows.
    int first_row, rows, first_own_row, own_rows;

    // Only the CPU's own fusions set these. One that borrows lies within tensor `whole`, from `first_channel`
    // on. A narrow one has less padding.
    bool borrows, narrow;
    int whole, first_channel;
} cs_tensor;

// A filter and bias, then batch normalisation, then its output's activation.
typedef struct {
    int in_channels, out_channels;
    int output; // a tensor
    // Parameters, or CS_NONE. With batch normalisation the bias's gradient is exactly 0.
    int weight, bias, gamma, beta, mean, variance;
    double epsilon, momentum; // the share that the running statistics keep
    // Only the CPU's own fusions set these: a PReLU's parameter, or CS_NONE; and the layer's first entry in
    // that and in the four of batch normalisation.
    int slope, first_entry;
} cs_layer;

typedef enum {
    // Layer j convolves stack[0 .. inputs + j) into stack[inputs + j]. Its filter is (out, in / groups, rows,
    // columns). Several layers make a dense block, and then the op is `centred`. Groups come with one input.
    CS_OP_CONVOLUTION,
    // One layer, whose filter is (in, out, rows, columns): the gradient of a convolution from output to
    // input.
    CS_OP_TRANSPOSED,
    // Layer j, which has no filter, normalises input j. All have one shape, and share parameters and
    // statistics.
    CS_OP_NORMALISATION,
    // No layer. Among the outputs are the tensors that only its primitives use.
    CS_OP_PRIMITIVES,
    // Fills the stack's stored rows that are not its own. Backward, adds their gradients to the owners' and
    // zeroes them here.
    CS_OP_HALO,
} cs_op_kind;

typedef struct {
    cs_op_kind kind;
    char name[CS_NAME_SIZE];
    cs_axis axes[CS_AXES];
    int groups;
    // A square, odd filter with no stride, dilation or groups, whose output has its input's size, and for
    // which the stored rows are the whole picture.
    bool centred;
    int *stack, inputs, outputs; // tensors: the inputs, then the outputs
    int first_layer, layers;
    int first_primitive, primitives; // forward ones and backward ones, each in their order
    // Once this op's backward pass is done, gradient[0 .. gradient_end) is complete.
    size_t gradient_end;
} cs_op;

typedef struct {
    cs_definition definition; // its own copy
    cs_tensor *tensors;
    cs_op *ops; // in forward order
    cs_layer *layers;
    cs_primitive *primitives;
    cs_tap_table *tap_tables;
    int tensor_count, op_count, layer_count, primitive_count, tap_table_count;
    int input, logits; // tensors
    int channels, classes;
    bool unfused;    // every node is on its own, and is to stay so
    bool normalises; // so a training pass must hold the whole batch
    // Some op wraps round the rows. Margins then reach beyond the first and last row, even in a sample that
    // is not split, and hold the rows from the other end. Ops that pad with zeros leave those out.
    bool ring;
    int part, parts; // this rank's band of the sample; 0 of 1 when unsplit

    // Those of the definition.
    const cs_parameter *parameters;
    int parameter_count;
    size_t trainable_floats, parameter_floats;
} cs_graph;

// Counted in the whole sample.
typedef struct {
    int first, end;
} cs_row_range;

void cs_graph_free(cs_graph *graph);

// The stored rows of a tensor that a window reads or writes; it takes the others for zeros.
cs_row_range cs_rows_within(const cs_tensor *tensor, const cs_axis *rows);

static inline bool cs_owns_row(const cs_tensor *tensor, int row) {
    return row >= tensor->first_own_row && row < tensor->first_own_row + tensor->own_rows;
}

static inline int cs_op_taps(const cs_op *op) {
    return op->axes[CS_ROWS].kernel * op->axes[CS_COLUMNS].kernel;
}

// Whether what is summed over a tensor's pixels must be summed over the bands too.
static inline bool cs_is_split(const cs_graph *graph, int tensor) {
    return graph->parts > 1 && !graph->tensors[tensor].global;
}

// An op's name, and the size and channels of what it reads and writes, as columns of a table.
#define CS_OP_TABLE_HEADING "operation                         grid       channels  algorithm\n"
void cs_print_op(const cs_graph *graph, const cs_op *op, FILE *out);

// Floating-point operations of direct convolution on one whole sample.
double cs_graph_flops(const cs_graph *graph, bool training);

#endif
