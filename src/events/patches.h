// The patches of one time step: 8-connected pixels of one class, held as runs, which are small to send and
// keep.
#ifndef CS_EVENTS_PATCHES_H
#define CS_EVENTS_PATCHES_H

#include "core/base/world.h"
#include "core/geo/regions.h"
#include "core/networks/network.h"
#include "src/events/spool.h"

typedef struct {
    int64_t class_id;
    int64_t owner; // its track while linking; afterwards its event, or 0 for none
} cs_patch;

// One block without pointers, released with free(): this head, the patches, then the runs in rising order.
typedef struct {
    int64_t patch_count, run_count;
    cs_patch patches[];
} cs_patches;

// Candidates by class: all that there were, and those that a threshold dropped.
typedef struct {
    int64_t seen[CS_MAX_CLASSES], dropped[CS_MAX_CLASSES];
} cs_sifting;

// Leaves out those under `min_pixels`, and adds to `sifting`.
cs_patches *cs_find_patches(const cs_grid *grid, const uint8_t *mask, int min_pixels, cs_sifting *sifting);

const cs_pixel_run *cs_patches_runs(const cs_patches *patches);

// Overwrites `plane` (pixels) with each patch's entry of `values`, and 0 elsewhere.
void cs_patches_paint(const cs_patches *patches, const int32_t *values, size_t pixels, int32_t *plane);

void cs_patches_send(const cs_patches *patches, int to, MPI_Comm comm);
cs_patches *cs_patches_receive(int from, MPI_Comm comm);

// The spool's records are bytes. Loading advances `offset`.
void cs_patches_append(const cs_patches *patches, cs_spool *spool);
cs_patches *cs_patches_load(cs_spool *spool, int64_t *offset);

#endif
