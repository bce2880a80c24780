// One operation of a network, with its attributes. It holds no pointers, and knows no grid.
#ifndef CS_CORE_NET_NODE_H
#define CS_CORE_NET_NODE_H

#include <stdbool.h>
#include <stddef.h>

enum {
    CS_NAME_SIZE = 96,
    CS_NONE = -1,
    CS_MAX_NODES = 16384, // and as many parameters
    CS_MAX_NODE_INPUTS = 256,
    CS_MAX_WIDTH = 16384, // channels of one tensor
    CS_MAX_CLASSES = 16,
    CS_MAX_GRID_SIDE = 65535,
    CS_NODE_PARAMETERS = 4,
};

typedef struct {
    char text[CS_NAME_SIZE];
} cs_name;

// A filter or pooling window along rows or columns. Output i reads the inputs
// i x stride - before + tap x dilation, for each tap below `kernel`.
typedef struct {
    int kernel, stride, dilation;
    int before, after; // the padding
    int wraps;         // 1 if the padding comes from the axis's other end, 0 if it is zeros
} cs_axis;

enum { CS_ROWS, CS_COLUMNS, CS_AXES };

static inline int cs_axis_span(const cs_axis *axis) {
    return axis->dilation * (axis->kernel - 1) + 1;
}

// The operation's file says which attributes it reads. A 0 is taken for 1 in kernel, stride, dilation and
// groups.
typedef struct {
    cs_name operation, name;
    cs_name weights; // its parameters are WEIGHTS/weight and so on; nodes share them by this name
    cs_axis axes[CS_AXES];
    int channels; // of its result; where the operation decides them, adding the node fills them in
    int groups, bias, first_channel, mode, stream;
    double epsilon, momentum, rate, initial;

    // Adding the node fills these in.
    int first_input, inputs;            // in the definition's list
    int parameters[CS_NODE_PARAMETERS]; // in the order that its operation declares them; then CS_NONE
} cs_node;

typedef struct {
    char name[CS_NAME_SIZE]; // "down0/layer1/weight"
    int rank, shape[4];      // as in the model file
    bool trainable;          // false for batch normalisation's running statistics
    bool frozen;             // this run leaves it as it is; no file stores that
    float initial;           // of a vector; a filter starts at random
    size_t offset, count;    // in the flat parameter buffer, in floats
} cs_parameter;

// Filters decay; vectors do not.
static inline bool cs_is_filter(const cs_parameter *parameter) {
    return parameter->rank > 1;
}

#endif
