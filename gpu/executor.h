// A plan on a GPU: its memory, its engines, and its phases as CUDA graphs.
#ifndef CS_GPU_EXECUTOR_H
#define CS_GPU_EXECUTOR_H

#include "gpu/links.h"
#include "gpu/tuner.h"

typedef struct {
    cs_device device;
    cs_plan plan;
    cs_tuner tuner;
    cs_links links;
    CUgraphExec *graphs; // by step: that of the stretch of device work which starts there, or NULL

    // The host fills one pinned buffer while the other may still be on its way.
    char *pinned[2];
    CUevent uploaded[2], upload_read;
    int next_pinned;
} cs_executor;

// Takes an open device and a made plan, in an executor that is otherwise zero. Not collective; the links are
// connected afterwards. Freeing is safe at any stage.
bool cs_executor_prepare(cs_executor *executor, cs_error *error);
void cs_executor_free(cs_executor *executor);

// Queues a pass's samples. It waits only if the GPU is two passes behind.
bool cs_executor_upload(cs_executor *executor, const cs_input *samples, int count, cs_error *error);

// Queues a phase. Its finished buckets leave only if `send_buckets`.
bool cs_executor_run(cs_executor *executor, cs_phase phase, bool send_buckets, cs_error *error);

#endif
