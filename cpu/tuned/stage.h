// A stage is one sweep of a convolution over one sample, from source planes to target planes. Each layer
// becomes one stage a direction (stager.c); own kernels or oneDNN then run it.
//
// Forward, the sources are tensors and the targets are layers' sums. Backward, the sources are
// layers' gradients and the targets are tensors: one sweep adds to their gradients and the filters'.
#ifndef CS_CPU_TUNED_STAGE_H
#define CS_CPU_TUNED_STAGE_H

#include "cpu/host/host.h"

// CS_PLANE channels of a tensor.
typedef struct {
    float *data; // their place in the first pixel; NULL for a gradient that nobody needs
    int stride;  // floats from one pixel to the next
    int first_channel, channels;
    int position;                              // of the tensor's plane in the layer's input
    int place;                                 // of a source: where its channels begin among those of all
    int row, column;                           // the pixel that belongs to the stage's position (0, 0)
    bool gated, accumulate, activate, streams; // a target's; one that streams is written past the cache

    // The weight that joins channel o of a layer's plane to channel i of a tensor's plane is at
    // both planes' `filter` + o x out_step + (position + i) x in_step.
    size_t filter, out_step, in_step; // the steps are the layer's

    // For a target: result = gate(result + bias), added to what is there if asked, then activated.
    const float *value;        // backward: the tensor itself, laid out as `data`
    const cs_channel_map *map; // may be NULL; it takes the place of the activation
    uint64_t dropout_key;
    uint32_t dropout_threshold;
    float gate, bias[CS_PLANE];
} cs_stage_plane;

// Planes of one resolution. The stage's position (r, c) is their pixel (row + row_step r, column + step c).
// Pixels outside read as 0 and are not written.
typedef struct {
    cs_stage_plane *planes;
    int count;
    int top, rows; // only the rows from the one to the other are read or written
    int width, row_step, step;
    int first_row; // in the whole sample, for dropout
    bool wraps;    // when read, columns wrap around instead
} cs_side;

// Under a stride of 2, positions are the pixels of the coarser side.
typedef enum { CS_SAME_GRID, CS_HALVES_GRID, CS_DOUBLES_GRID } cs_grid_ratio;

typedef struct {
    cs_side source, target;
    int rows, columns;     // of positions
    int first_row;         // where those rows begin: a multiple of a tile's height
    const cs_tensor *halo; // if the features' margins travel meanwhile: one of those tensors
    int kernel;            // each position reads kernel x kernel source pixels around it
    int dilation;          // positions from one of those to the next
    int tile;              // positions along each side of what is computed at once
    cs_grid_ratio ratio;   // only for a kernel of 3
    int id;                // below twice the graph's layers; unique among stages whose kernel is above 1
    bool backward;
    const float *filters;
    float *filter_gradient;
} cs_stage;

// Where the weights between a source and a target plane lie.
typedef struct {
    size_t first, source_step, target_step;
} cs_filter_block;

static inline cs_filter_block cs_stage_filter_block(const cs_stage *stage, int source, int target) {
    const cs_stage_plane *from = &stage->source.planes[source], *to = &stage->target.planes[target];
    const cs_stage_plane *layer = stage->backward ? from : to, *feature = stage->backward ? to : from;
    size_t first = layer->filter + feature->filter + feature->position * layer->in_step;
    return stage->backward ? (cs_filter_block){first, layer->out_step, layer->in_step}
                           : (cs_filter_block){first, layer->in_step, layer->out_step};
}

// On the same grid, the backward sweep is a convolution with the filter turned half round.
static inline int cs_stage_tap(const cs_stage *stage, int tap) {
    return stage->backward && stage->ratio == CS_SAME_GRID ? stage->kernel * stage->kernel - 1 - tap : tap;
}

// Whether it has so few targets that kernels/thin.h multiplies it. With shallow sources that gains nothing.
static inline bool cs_stage_is_thin(const cs_stage *stage) {
    return stage->kernel == 1 && !stage->backward && stage->target.count == 1 &&
           stage->target.planes->channels <= CS_NARROW && stage->source.count >= 4;
}

// Planes are padded, but the last one's padding can be left out of a sum over channels.
static inline int cs_side_depth(const cs_side *side) {
    return side->planes[side->count - 1].place + side->planes[side->count - 1].channels;
}

// With that padding, in whole planes.
static inline size_t cs_side_room(const cs_side *side) {
    return CS_ROUND_UP((size_t)side->planes[side->count - 1].place + CS_PLANE, CS_PLANE);
}

#endif
