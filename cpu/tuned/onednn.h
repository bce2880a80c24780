// Stages through oneDNN 2.6 or 3.x, for processors and filter sizes that Winograd's kernels do not cover.
//
// oneDNN wants one tensor a side, so a stage runs in strips of rows: the strip's planes are gathered side by
// side with their border, convolved, and written back through the vector kernels' fused epilogue.
#ifndef CS_CPU_TUNED_ONEDNN_H
#define CS_CPU_TUNED_ONEDNN_H

#include "cpu/tuned/vector_kernels.h"

typedef struct cs_onednn cs_onednn;

// For stages whose ids are below `stages`. cs_onednn_free takes NULL too.
cs_onednn *cs_onednn_create(int stages, const cs_vector_kernels *kernels, cs_error *error);
void cs_onednn_free(cs_onednn *onednn);

// Makes the stage's primitives, and raises `scratch_bytes` to what running it needs.
bool cs_onednn_plan(cs_onednn *onednn, const cs_stage *stage, size_t *scratch_bytes, cs_error *error);
bool cs_onednn_run(cs_onednn *onednn, const cs_stage *stage, void *scratch, cs_error *error);

// "2.6.3"
void cs_onednn_version(char *text, size_t size);

#endif
