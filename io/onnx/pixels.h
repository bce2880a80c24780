// The operators that work on each pixel alone.
#ifndef CS_IO_ONNX_PIXELS_H
#define CS_IO_ONNX_PIXELS_H

#include "io/onnx/translation.h"

cs_translate cs_translate_relu, cs_translate_sigmoid, cs_translate_dropout, cs_translate_batch_normalisation;
// PRelu and LeakyRelu; Gemm and MatMul; Add, Sub, Mul and Div; Softmax and LogSoftmax.
cs_translate cs_translate_prelu, cs_translate_dense, cs_translate_arithmetic, cs_translate_softmax;

#endif
