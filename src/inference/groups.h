// The job's ranks in groups. A group works on one sample at a time, each rank on a band of latitude, and its
// first rank gets the result. In round r of a list, group g takes entry r x count + g.
#ifndef CS_INFERENCE_GROUPS_H
#define CS_INFERENCE_GROUPS_H

#include "core/base/world.h"

#include <stdint.h>

typedef struct {
    const cs_world *world; // borrowed
    cs_world band;         // this rank's group; only `comm`, `rank` and `size` differ from the world's
    int own, count;
    bool leads; // whether this is its group's first rank
} cs_groups;

// Collective, with the same outcome on all ranks. cs_groups_leave is safe after a failure.
bool cs_groups_form(cs_groups *groups, const cs_world *world, int parts, cs_error *error);
void cs_groups_leave(cs_groups *groups);

// This group's entries of a list. The caller frees them.
int64_t *cs_groups_share(const cs_groups *groups, const int64_t *list, int64_t length, int64_t *count);

// The rank in the world that leads this group.
int cs_groups_leader(const cs_groups *groups, int group);

#endif
