// The part of a back end that prediction puts around its networks: it takes a sample's fields as they were
// read, and gives back the mask. One serves all the models of a job, which must be of its kind.
//
// On a GPU the calls only queue work, in their order, so several samples can be under way. Each then has a
// lane, a number below `lanes`, and buffers of its own for what it uploads and downloads.
#ifndef CS_CORE_NET_PIXEL_BACKEND_H
#define CS_CORE_NET_PIXEL_BACKEND_H

#include "core/net/backend.h"
#include "core/net/pixel_rule.h"

enum { CS_MAX_LANES = 3 };

typedef struct cs_pixel_backend cs_pixel_backend;

struct cs_pixel_backend {
    int lanes;
    bool on_host;        // its own memory is the host's, so a buffer may stand at both ends of a transfer
    cs_allocator own;    // its memory
    cs_allocator pinned; // host memory for transfers

    // Pinned memory must be left alone until its sample is collected; other memory is free on return.
    bool (*upload)(cs_pixel_backend *self, void *to, const void *from, size_t bytes, cs_error *error);
    bool (*download)(cs_pixel_backend *self, void *to, const void *from, size_t bytes, cs_error *error);
    // Ends a sample's work, which ends with a download.
    bool (*submit)(cs_pixel_backend *self, int lane, cs_error *error);
    // Waits for the lane's sample, and for no later one.
    bool (*collect)(cs_pixel_backend *self, int lane, cs_error *error);

    // `bytes` is a multiple of 4.
    bool (*clear)(cs_pixel_backend *self, void *memory, size_t bytes, cs_error *error);
    bool (*regrid)(cs_pixel_backend *self, const cs_regrid_job *job, cs_error *error);
    // Collective over the bands of the network's graph.
    bool (*run_tile)(cs_pixel_backend *self, cs_backend *network, const cs_tile_job *job, cs_error *error);
    // Overwrites `mask` with each pixel's most likely class.
    bool (*choose)(cs_pixel_backend *self, const cs_planes *sums, uint8_t *mask, cs_error *error);

    // All memory must have been given back.
    void (*destroy)(cs_pixel_backend *self);
};

#endif
