// Lowers an operation that takes each output pixel from some rows and columns of its input, given the rule
// for one axis. Its backward pass follows from the same rule.
#ifndef CS_CORE_NET_RESAMPLING_H
#define CS_CORE_NET_RESAMPLING_H

#include "core/net/lowering.h"

enum { CS_MOST_TAPS = 64 };

// Lists the taps of output `index` along an axis of `from` inputs and `to` outputs, and returns their number.
// Only an axis that wraps may name inputs beyond its ends.
typedef int cs_tap_rule(const cs_node *node, int axis, int from, int to, int index, cs_tap *taps);

// `kind` is CS_RESAMPLE or CS_WINDOW_MAXIMUM.
void cs_lower_resampling(cs_lowering *lowering, cs_primitive_kind kind, cs_tensor grid, cs_tap_rule *rule);

// The rule of a pooling window, with weights of 1, and the check of its attributes.
cs_tap_rule cs_window_taps;
bool cs_check_pooling_window(const cs_node *node, cs_error *error);

#endif
