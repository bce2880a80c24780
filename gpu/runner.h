// A plan on a GPU: its memory, its engines, and its phases as CUDA graphs.
#ifndef CS_GPU_RUNNER_H
#define CS_GPU_RUNNER_H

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
} cs_runner;

// Takes an open device and a made plan, in a runner that is otherwise zero. Not collective; the links are
// connected afterwards. Freeing is safe at any stage.
bool cs_runner_prepare(cs_runner *runner, cs_error *error);
void cs_runner_free(cs_runner *runner);

// Queues a pass's samples. It waits only if the GPU is two passes behind.
bool cs_runner_upload(cs_runner *runner, const cs_input *samples, int count, cs_error *error);

// Queues a phase. Its finished buckets leave only if `send_buckets`.
bool cs_runner_run(cs_runner *runner, cs_phase phase, bool send_buckets, cs_error *error);

#endif
