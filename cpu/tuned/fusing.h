// The CPU's own fusions, which go by patterns in the graph. They save passes over memory.
#ifndef CS_CPU_TUNED_FUSING_H
#define CS_CPU_TUNED_FUSING_H

#include "core/net/backend.h"

// As cs_host_kernels' `fuse`. The input and the logits keep their numbers and rows.
bool cs_fuse_for_cpu(const cs_graph *graph, const cs_backend_settings *settings, cs_graph *fused);

#endif
