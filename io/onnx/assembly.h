// From the drafts of a translated graph to a model's definition and parameters.
#ifndef CS_IO_ONNX_ASSEMBLY_H
#define CS_IO_ONNX_ASSEMBLY_H

#include "io/model/model.h"
#include "io/onnx/translation.h"

// `logits` is a draft. The parameters may not far outnumber the `stored_bytes` that they come from.
bool cs_onnx_assemble(cs_translation *t, int logits, size_t stored_bytes, cs_model *model);

// Puts the node's name and operator before the message.
void cs_onnx_blame(const Onnx__Node *node, cs_error *error);

#endif
