#include "tests/engine/backends.h"

#include "cpu/reference/reference.h"
#include "cpu/tuned/cpu.h"

// The AVX-512 kernels' source with its vector width and blocking, in instructions that any processor has.
#define LANES 16
#define PRODUCT_ROWS 12
#include "cpu/tuned/kernels/all.h"

static const cs_vector_kernels wide_kernels = VECTOR_KERNELS("512-bit vectors, emulated");

static cs_backend *create_onednn(const cs_graph *graph, const cs_backend_settings *settings,
                                 cs_error *error) {
    return cs_cpu_backend_create_with(graph, settings, &cs_portable_kernels, false, error);
}

static cs_backend *create_portable(const cs_graph *graph, const cs_backend_settings *settings,
                                   cs_error *error) {
    return cs_cpu_backend_create_with(graph, settings, &cs_portable_kernels, true, error);
}

static cs_backend *create_wide(const cs_graph *graph, const cs_backend_settings *settings, cs_error *error) {
    return cs_cpu_backend_create_with(graph, settings, &wide_kernels, true, error);
}

const test_backend test_backends[TEST_BACKENDS] = {
    {"reference", cs_reference_backend_create},
    {"cpu", cs_cpu_backend_create},
    {"oneDNN", create_onednn},
    {"portable", create_portable},
    {"512-bit", create_wide},
};
