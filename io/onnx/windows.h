// The operators that read a pixel's neighbours: convolutions, pooling and resizing.
#ifndef CS_IO_ONNX_WINDOWS_H
#define CS_IO_ONNX_WINDOWS_H

#include "io/onnx/translation.h"

cs_translate cs_translate_conv, cs_translate_conv_transpose, cs_translate_pool, cs_translate_resize;
// GlobalAveragePool and ReduceMean.
cs_translate cs_translate_mean;
// A Gather that picks the nearest rows or columns.
cs_translate cs_translate_gather;

#endif
