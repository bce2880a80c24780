// What a model must be fed, as the metadata of an ONNX file. Each value is JSON.
#ifndef CS_IO_ONNX_DESCRIPTION_H
#define CS_IO_ONNX_DESCRIPTION_H

#include "io/model/metadata.h"
#include "io/onnx/pool.h"
#include "io/onnx/schema.pb-c.h"

void cs_onnx_write_description(const cs_model_info *info, Onnx__Model *file, cs_onnx_pool *pool);

// `info` has its numbers of channels and classes. The graph has normalised by (fields - shift) / span.
bool cs_onnx_read_description(const Onnx__Model *file, const double *shift, const double *span,
                              cs_model_info *info, cs_error *error);

#endif
