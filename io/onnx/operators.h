// The ONNX operators that are read.
#ifndef CS_IO_ONNX_OPERATORS_H
#define CS_IO_ONNX_OPERATORS_H

#include "io/onnx/translation.h"

typedef struct {
    const char *name;
    int least_inputs, most_inputs;
    unsigned constant_inputs; // a bit for each input that must not depend on the fields
    const char *attributes;   // all that it may have, parted by spaces
    cs_fold *fold;            // where all inputs are constants; may be NULL
    cs_translate *translate;  // where they are not; may be NULL
} cs_onnx_operator;

// NULL, with the cause, unless the operator, the number of its inputs and all its attributes are known.
const cs_onnx_operator *cs_onnx_operator_of(const Onnx__Node *node, cs_error *error);

#endif
