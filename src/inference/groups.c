#include "src/inference/groups.h"

#include "core/base/band_group.h"
#include "core/base/memory.h"

bool cs_groups_form(cs_groups *groups, const cs_world *world, int parts, cs_error *error) {
    *groups = (cs_groups){.world = world,
                          .own = world->rank / parts,
                          .count = world->size / parts,
                          .leads = world->rank % parts == 0};
    return cs_band_group_form(&groups->band, world, parts, false, error);
}

void cs_groups_leave(cs_groups *groups) {
    cs_band_group_leave(&groups->band);
}

int64_t *cs_groups_share(const cs_groups *groups, const int64_t *list, int64_t length, int64_t *count) {
    int64_t *own = cs_alloc(length / groups->count + 1, sizeof *own);
    *count = 0;
    for (int64_t i = groups->own; i < length; i += groups->count)
        own[(*count)++] = list[i];
    return own;
}

int cs_groups_leader(const cs_groups *groups, int group) {
    return group * groups->band.size;
}
