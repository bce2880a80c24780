// What the GPU back end tells of itself.
#ifndef CS_GPU_REPORT_H
#define CS_GPU_REPORT_H

#include "gpu/runner.h"

// Both also take a runner that has only its plan.
void cs_runner_describe(const cs_runner *runner, char *text, size_t size);
void cs_runner_print_plan(const cs_runner *runner, const cs_backend *backend, FILE *out);

#endif
