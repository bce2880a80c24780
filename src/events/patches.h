// The patches of one time step: 8-connected pixels of one class, held as runs, which are small to send and
// keep.
#ifndef CS_EVENTS_PATCHES_H
#define CS_EVENTS_PATCHES_H

#include "core/base/world.h"
#include "core/geo/regions.h"
#include "core/geo/sphere.h"
#include "core/networks/network.h"
#include "src/events/settings.h"
#include "src/events/spool.h"

enum { CS_NO_HOST = -1, CS_NO_LOW = -1 };

typedef struct {
    int64_t owner; // its track while linking; afterwards its event, or 0 for none
    int32_t class_id;
    int32_t at_edge; // of the grid, or of unlabelled pixels

    // For those with centres.
    cs_point centre, centroid;
    double radius_km;
    int64_t divided; // it touches another cyclone, which pulls at its centre
    int32_t low;     // the pixel of its pressure minimum
    int32_t host;    // a guest has no pixels until it gets those of this patch that are nearest to its seed
    cs_point seed;   // of a guest, and of its host
} cs_patch;

// One block without pointers, released with free(): this head, the patches, then the runs in rising order.
typedef struct {
    int64_t patch_count, run_count;
    cs_patch patches[];
} cs_patches;

// Patches by class: all that there were, and those that each threshold dropped.
typedef struct {
    int64_t seen[CS_MAX_CLASSES], few_pixels[CS_MAX_CLASSES], small[CS_MAX_CLASSES];
} cs_sifting;

// Leaves out those under the settings' thresholds, and adds to `sifting`.
cs_patches *cs_find_patches(const cs_grid *grid, const uint8_t *mask, const cs_events_settings *settings,
                            cs_sifting *sifting);

const cs_pixel_run *cs_patches_runs(const cs_patches *patches);
bool cs_patches_have_class(const cs_patches *patches, int class_id);

// The runs of the patches whose entry of `numbers` is not 0, with one less as their region. Free it with
// cs_regions_free.
cs_regions cs_patches_regions(const cs_patches *patches, const int32_t *numbers, int64_t count);

// Both take `patches`, and return the block that replaces it.
cs_patches *cs_patches_add(cs_patches *patches, const cs_patch *guests, int64_t count);
// Gives the guests their pixels. If a guest has no `low`, its host loses its own, which is both storms'.
cs_patches *cs_patches_divide(cs_patches *patches, const cs_grid *grid);

// Overwrites `plane` (pixels) with each patch's owner, and 0 elsewhere.
void cs_patches_paint(const cs_patches *patches, size_t pixels, int32_t *plane);

void cs_patches_send(const cs_patches *patches, int to, MPI_Comm comm);
cs_patches *cs_patches_receive(int from, MPI_Comm comm);

// The spool's records are bytes. Loading advances `offset`.
void cs_patches_append(const cs_patches *patches, cs_spool *spool);
cs_patches *cs_patches_load(cs_spool *spool, int64_t *offset);

#endif
