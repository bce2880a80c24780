// The CPU's own fusions, which go by patterns in the graph. They save passes over memory.
#ifndef CS_CPU_TUNED_FUSING_H
#define CS_CPU_TUNED_FUSING_H

#include "core/net/backend.h"

// As cs_host_kernels' `fuse`. The input and the logits keep their numbers and rows.
bool cs_fuse_for_cpu(const cs_graph *graph, const cs_backend_settings *settings, cs_graph *fused);

// A transposed convolution that wraps comes back to pixels that it has written.
static inline bool cs_writes_once(const cs_graph *graph, const cs_op *op) {
    return op->kind != CS_OP_TRANSPOSED || (!op->axes[CS_COLUMNS].wraps && !graph->ring);
}

#endif
