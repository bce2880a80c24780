// One ONNX node with its inputs, and the reading of its attributes.
#ifndef CS_IO_ONNX_CALL_H
#define CS_IO_ONNX_CALL_H

#include "core/net/node.h"
#include "io/onnx/array.h"

typedef struct {
    const Onnx__Node *node;
    // NULL where one is left out. Of a tensor that depends on the fields, only the shape is there.
    const cs_array *inputs[CS_MAX_NODE_INPUTS];
    int count;
    cs_onnx_pool *pool;
    const char *folder; // see cs_onnx_parse
    double *computed;   // values so far, in the whole graph
    cs_error *error;
} cs_call;

// Integers. Those beyond 2^40, which stand for "to the end", are cut to that.
typedef struct {
    int count;
    int64_t at[2 * CS_ONNX_RANK];
} cs_wholes;

int64_t cs_as_whole(double value);

// NULL if it is absent.
const Onnx__Attribute *cs_call_attribute(const cs_call *call, const char *name);
int64_t cs_call_whole(const cs_call *call, const char *name, int64_t fallback);
double cs_call_real(const cs_call *call, const char *name, double fallback);
const char *cs_call_text(const cs_call *call, const char *name, const char *fallback);

// A list that is an attribute in old operator sets and an input in new ones. `input` may be CS_NONE. An
// absent list is empty.
bool cs_call_list(const cs_call *call, const char *name, int input, cs_wholes *list);
// Checks an axis, and counts a negative one from the end.
bool cs_call_axis(const cs_call *call, int64_t given, int rank, int *axis);
// The same for the attribute `axis`.
bool cs_call_named_axis(const cs_call *call, int fallback, int rank, int *axis);
// The list `axes`, as a set of bits.
bool cs_call_axes(const cs_call *call, int input, int rank, unsigned *axes);

#endif
