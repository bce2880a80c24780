// The operators that pad, cut and join, and how the views that they leave become layers.
#ifndef CS_IO_ONNX_VIEWS_H
#define CS_IO_ONNX_VIEWS_H

#include "io/onnx/translation.h"

cs_translate cs_translate_slice, cs_translate_split, cs_translate_pad, cs_translate_concat;

// Makes the flow show the whole of a draft, which may be a new one.
bool cs_settle(cs_translation *t, cs_flow *flow);
// That input, settled; and the same for one that must be (1, channels, rows, columns).
bool cs_settled_input(cs_translation *t, int input, cs_flow *flow);
bool cs_picture_input(cs_translation *t, int input, cs_flow *flow);

// The first input for a window: `padding` gets what the view adds to the flow's draft.
bool cs_padded_input(cs_translation *t, cs_flow *flow, cs_axis padding[CS_AXES]);

#endif
