// A network on a grid, as data: tensors, the operations between them, and the parameters.
//
// Every tensor is a parameter of its own, written by one layer. An operation reads a list of tensors as if
// they were concatenated, so nothing is ever copied to join them.
#ifndef CS_CORE_NET_GRAPH_H
#define CS_CORE_NET_GRAPH_H

#include "core/net/network.h"

#include <stddef.h>
#include <stdint.h>

enum { CS_NAME_SIZE = 48, CS_NONE = -1 };

#define CS_BATCHNORM_EPSILON 1e-3
#define CS_BATCHNORM_MOMENTUM 0.99

typedef struct {
    int channels, height, width; // of the whole sample
    int level;                   // how often the grid has been halved
    int margin;                  // rows that a band stores on either side of its own
    // The rows that this rank stores, and among them those that it answers for, both counted in the whole
    // sample. Without spatial partitions both are 0 and `height`. Stored rows are convolved as if they
    // were the whole picture; tensors of one resolution store the same rows.
    int first_row, rows, first_own_row, own_rows;
    bool activated; // written through ReLU and dropout: it is 0 exactly where its gradient is blocked
} cs_tensor;

typedef struct {
    char name[CS_NAME_SIZE]; // "down0/layer1/weight"
    int rank, shape[4];      // as in the model file; rank is 4 for a filter, else 1
    size_t offset, count;    // in the flat parameter buffer, in floats
    bool trainable;          // false for batch normalisation's running statistics
} cs_parameter;

typedef struct {
    char name[CS_NAME_SIZE]; // "down0/layer1"
    int in_channels, out_channels;
    int output; // a tensor
    // Indices of parameters. The last four are CS_NONE without batch normalisation; with it, the bias's
    // gradient is exactly 0.
    int weight, bias, gamma, beta, mean, variance;
} cs_layer;

typedef enum {
    // Layer j convolves stack[0 .. inputs + j) into stack[inputs + j] with "same" padding; several layers
    // make a dense block. Stride 2 comes only with one 1 x 1 layer, and reads even rows and columns.
    CS_OP_CONVOLUTION,
    // One layer, stride 2, kernel 2 or 3, filter (in, out, kh, kw): y[2r+a, 2c+b] += x[r,c] K[a,b], cut to
    // the output's size; in a periodic network columns past the edge wrap. No activation.
    CS_OP_TRANSPOSED,
    // No layer: stack[1] is the 2 x 2 maximum of stack[0], with size rounded up. The gradient goes to the
    // first largest value in row order.
    CS_OP_MAX_POOL,
    // No layer, only with spatial partitions: fills the stack's stored rows that other ranks own. Backward,
    // adds their gradients to the owners' and zeroes them here.
    CS_OP_HALO,
} cs_op_kind;

typedef struct {
    cs_op_kind kind;
    char name[CS_NAME_SIZE];
    int kernel, stride;
    int *stack, inputs, outputs; // tensors: the inputs, then the outputs
    int first_layer, layers;
    // Once this operation's backward pass is done, gradient[0 .. gradient_end) is complete.
    size_t gradient_end;
} cs_op;

typedef struct {
    cs_network network;
    cs_tensor *tensors;
    cs_op *ops; // in forward order
    cs_layer *layers;
    cs_parameter *parameters; // by offset: trainable ones as the backward pass finishes them, then the others
    int tensor_count, op_count, layer_count, parameter_count;
    int input, logits;                         // tensors
    size_t trainable_floats, parameter_floats; // floats; the flat buffer has no gaps
    int part, parts;                           // this rank's band of the sample; 0 of 1 when unsplit
} cs_graph;

// Checks the network and the grid. The parameters' layout does not depend on the grid.
// cs_graph_free is safe after a failure, and on a zeroed graph.
bool cs_graph_build(cs_graph *graph, const cs_network *network, int height, int width, cs_error *error);
void cs_graph_free(cs_graph *graph);

// Narrows a whole graph to band `part` of `parts` and adds the halo operations. A split that is too fine
// is refused with the values that work.
bool cs_graph_partition(cs_graph *graph, int part, int parts, cs_error *error);

// The own rows that band `part` has of a tensor of this graph.
void cs_graph_band(const cs_graph *graph, int tensor, int part, int *first_row, int *rows);

// The parameter of that name, or NULL.
const cs_parameter *cs_graph_find_parameter(const cs_graph *graph, const char *name);

// Fresh parameters, parameter_floats of them: He-uniform filters, gamma and variance 1, the rest 0.
void cs_graph_initialise(const cs_graph *graph, uint64_t seed, float *parameters);

// Floating-point operations of direct convolution on one whole sample.
double cs_graph_flops(const cs_graph *graph, bool training);

#endif
