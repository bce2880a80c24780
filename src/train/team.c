#include "src/train/team.h"

#include "core/base/band_group.h"
#include "core/base/memory.h"

bool cs_team_form(cs_team *team, const cs_world *world, cs_observer *observer, int parts, bool by_node,
                  cs_error *error) {
    *team = (cs_team){.world = world,
                      .observer = observer,
                      .group = (by_node ? world->node_rank : world->rank) / parts,
                      .groups = (by_node ? world->node_size : world->size) / parts,
                      .pool = by_node ? world->node : 0,
                      .pools = by_node ? world->nodes : 1};
    return cs_band_group_form(&team->band, world, parts, by_node, error);
}

void cs_team_free(cs_team *team) {
    cs_band_group_leave(&team->band);
}

double *cs_team_gather(const cs_team *team, const double *values, int count) {
    const cs_world *world = team->world;
    double *all = world->rank == 0 ? cs_alloc((size_t)world->size * count, sizeof *all) : NULL;
    MPI_Request request;
    MPI_Igather(values, count, MPI_DOUBLE, all, count, MPI_DOUBLE, 0, world->comm, &request);
    cs_wait(&request);
    return all;
}
