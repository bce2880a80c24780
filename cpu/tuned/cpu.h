// The tuned CPU back end.
#ifndef CS_CPU_TUNED_CPU_H
#define CS_CPU_TUNED_CPU_H

#include "cpu/tuned/vector_kernels.h"

// Takes the widest vectors that the processor has, with Winograd's kernels on AVX2 and AVX-512 and oneDNN
// elsewhere. CLIMSEG_CPU_KERNELS=avx512|avx2|onednn|portable in the environment overrides that.
cs_backend_factory cs_cpu_backend_create;

// With kernels of the caller's choice, which the processor must be able to run.
cs_backend *cs_cpu_backend_create_with(const cs_graph *graph, const cs_backend_settings *settings,
                                       const cs_vector_kernels *kernels, bool winograd, cs_error *error);

#endif
