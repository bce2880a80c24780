// The ranks, in groups that each share a sample as bands of latitude. Unsplit, a group is one rank.
#ifndef CS_TRAIN_PLACEMENT_H
#define CS_TRAIN_PLACEMENT_H

#include "core/base/region.h"
#include "core/base/world.h"

typedef struct {
    const cs_world *world;
    cs_observer *observer;
    cs_world band; // this rank's group: its rank there is its band of the sample
    // Among the groups that see the same files: all of the job's, or with --fs local this node's.
    int group, groups;
    int pool, pools;
} cs_placement;

// Collective, and all ranks get the same outcome. cs_placement_free is safe after a failure.
bool cs_placement_form(cs_placement *placement, const cs_world *world, cs_observer *observer, int parts,
                       bool by_node, cs_error *error);
void cs_placement_free(cs_placement *placement);

// Rank 0 gets `count` values from each rank, in memory that it frees; the others get NULL. Collective.
double *cs_placement_gather(const cs_placement *placement, const double *values, int count);

#endif
