#include "src/train/placement.h"

#include "core/base/band_group.h"
#include "core/base/memory.h"

bool cs_placement_form(cs_placement *placement, const cs_world *world, cs_observer *observer, int parts,
                       bool by_node, cs_error *error) {
    *placement = (cs_placement){.world = world,
                                .observer = observer,
                                .group = (by_node ? world->node_rank : world->rank) / parts,
                                .groups = (by_node ? world->node_size : world->size) / parts,
                                .pool = by_node ? world->node : 0,
                                .pools = by_node ? world->nodes : 1};
    return cs_band_group_form(&placement->band, world, parts, by_node, error);
}

void cs_placement_free(cs_placement *placement) {
    cs_band_group_leave(&placement->band);
}

double *cs_placement_gather(const cs_placement *placement, const double *values, int count) {
    const cs_world *world = placement->world;
    double *all = world->rank == 0 ? cs_alloc((size_t)world->size * count, sizeof *all) : NULL;
    MPI_Request request;
    MPI_Igather(values, count, MPI_DOUBLE, all, count, MPI_DOUBLE, 0, world->comm, &request);
    cs_wait(&request);
    return all;
}
