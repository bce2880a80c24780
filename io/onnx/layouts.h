// The operators that only rearrange a tensor's axes.
#ifndef CS_IO_ONNX_LAYOUTS_H
#define CS_IO_ONNX_LAYOUTS_H

#include "io/onnx/translation.h"

cs_translate cs_translate_identity, cs_translate_cast, cs_translate_transpose, cs_translate_expand;
// Reshape, Flatten, Squeeze and Unsqueeze.
cs_translate cs_translate_reshape;

#endif
