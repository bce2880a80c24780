// ONNX files. cs_model_read opens them through cs_onnx_importer. A build without protobuf-c refuses both
// ways.
#ifndef CS_IO_ONNX_ONNX_H
#define CS_IO_ONNX_ONNX_H

#include "io/model/model.h"

// The producer that an exported file names, within its first bytes.
#define CS_ONNX_PRODUCER "climseg-model"

// With a `height` of 0 the file takes any grid. Writes it whole, or leaves what was at `path`.
bool cs_onnx_write(const cs_model *model, int height, int width, const char *path, cs_error *error);

// As an importer's `read`, from memory. Weights in other files are looked for in `folder`, unless it is NULL.
bool cs_onnx_parse(cs_model *model, const void *bytes, size_t size, const char *folder, cs_error *error);

#endif
