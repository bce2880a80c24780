// What the GPU back end tells of itself.
#ifndef CS_GPU_REPORT_H
#define CS_GPU_REPORT_H

#include "gpu/executor.h"

// Both also take an executor that has only its plan.
void cs_executor_describe(const cs_executor *executor, char *text, size_t size);
void cs_executor_print_plan(const cs_executor *executor, const cs_backend *backend, FILE *out);

#endif
