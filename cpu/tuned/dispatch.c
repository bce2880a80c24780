// Chooses the kernels for the processor at hand.
#include "cpu/tuned/cpu.h"

#include <stdlib.h>
#include <strings.h>

typedef struct {
    const char *name;
    const cs_vector_kernels *kernels; // NULL where this processor cannot run them
    bool winograd;
} choice;

cs_backend *cs_cpu_backend_create(const cs_graph *graph, const cs_backend_settings *settings,
                                  cs_error *error) {
    const cs_vector_kernels *avx2 = NULL, *avx512 = NULL, *neon = NULL;
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
        avx2 = &cs_avx2_kernels;
    if (avx2 && __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
        __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512bw"))
        avx512 = &cs_avx512_kernels;
#elif defined(__aarch64__)
    neon = &cs_neon_kernels;
#endif
    const choice choices[] = {
        {"avx512", avx512, true},
        {"avx2", avx2, true},
        {"neon", neon, true},
        {"onednn", avx2 ? avx2 : &cs_portable_kernels, false},
        {"portable", &cs_portable_kernels, true},
    };
    const char *wanted = getenv("CLIMSEG_CPU_KERNELS");
    for (const choice *next = choices; next < choices + CS_COUNT(choices); next++)
        if (next->kernels && (!wanted || !*wanted || strcasecmp(wanted, next->name) == 0))
            return cs_cpu_backend_create_with(graph, settings, next->kernels, next->winograd, error);
    cs_error_set(
        error, CS_EXIT_USAGE,
        "CLIMSEG_CPU_KERNELS=%s cannot run on this processor; unset it, or choose from %s%s%sonednn portable",
        wanted, avx512 ? "avx512 " : "", avx2 ? "avx2 " : "", neon ? "neon " : "");
    return NULL;
}
