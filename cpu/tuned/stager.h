// Turns layers into stages.
//
// A dense block's input is wide and its layers are thin, so the input meets the filters of all layers in
// one sweep, in both directions. Only what the block itself adds is then read layer by layer.
#ifndef CS_CPU_TUNED_STAGER_H
#define CS_CPU_TUNED_STAGER_H

#include "cpu/tuned/stage.h"

typedef struct {
    cs_host *host;
    cs_stage_plane *planes; // room for cs_stager_planes
    bool (*visit)(void *context, const cs_stage *stage, cs_error *error);
    void *context;
    bool winograd; // whether the visitor takes dilated and strided stages
} cs_stager;

int cs_stager_planes(const cs_graph *graph);

// Whether a filter with a stride is swept by Winograd's method.
bool cs_stager_uses_strided_tiles(const cs_stager *stager, const cs_op *op);
// Whether a dilated filter is swept like an ordinary one, on each of its subgrids.
bool cs_stager_uses_subgrids(const cs_stager *stager, const cs_op *op);

// Visits the stages of one sample, as cs_host_kernels' forward and backward ask. Before the host has its
// buffers, the stages have their shapes alone.
bool cs_stager_forward(const cs_stager *stager, const cs_op *op, int layer, int sample, cs_error *error);
bool cs_stager_backward(const cs_stager *stager, const cs_op *op, int layer, int sample, cs_error *error);

// A stage without sources, whose targets are a layer's output, to be activated.
cs_stage cs_stager_activation(const cs_stager *stager, int layer, int sample);

#endif
