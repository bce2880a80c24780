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

    cs_pass *pass; // pinned: the head of an upload
    CUevent uploaded, upload_read;
} cs_executor;

// Takes an open device and a made plan, in an executor that is otherwise zero. Not collective; the links are
// connected afterwards. Freeing is safe at any stage.
bool cs_executor_prepare(cs_executor *executor, cs_error *error);
void cs_executor_free(cs_executor *executor);

// Queues the upload of a pass's samples, which starts once the pass before has read its own. Their memory is
// in use until the upload has been awaited, which must come before the next.
bool cs_executor_upload(cs_executor *executor, const cs_input *samples, int count, cs_error *error);
bool cs_executor_await_upload(const cs_executor *executor, cs_error *error);

// Queues a phase. Its finished buckets leave only if `send_buckets`.
bool cs_executor_run(cs_executor *executor, cs_phase phase, bool send_buckets, cs_error *error);

#endif
