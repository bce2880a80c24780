#include "train/team.h"

#include "base/text_stream.h"

#include <stdlib.h>

static bool refuse_parts(int parts, int ranks, bool by_node, cs_error *error) {
    cs_text_stream text;
    FILE *out = cs_text_stream_open(&text);
    for (int divisor = 1; divisor <= ranks; divisor++)
        if (ranks % divisor == 0)
            fprintf(out, "%s%d", divisor > 1 ? ", " : "", divisor);
    char *divisors = cs_text_stream_close(&text);
    cs_error_set(error, CS_EXIT_USAGE,
                 "--spatial-partitions %d does not divide the %d rank%s%s; choose from %s, or run a multiple "
                 "of %d ranks",
                 parts, ranks, ranks == 1 ? "" : "s", by_node ? " of a node, as --fs local needs" : "",
                 divisors, parts);
    free(divisors);
    return false;
}

bool cs_team_form(cs_team *team, const cs_world *world, cs_observer *observer, int parts, bool by_node,
                  cs_error *error) {
    int rank = by_node ? world->node_rank : world->rank, ranks = by_node ? world->node_size : world->size;
    *team = (cs_team){.world = world,
                      .observer = observer,
                      .part = rank % parts,
                      .parts = parts,
                      .band_comm = MPI_COMM_NULL,
                      .group = rank / parts,
                      .groups = ranks / parts,
                      .pool = by_node ? world->node : 0,
                      .pools = by_node ? world->nodes : 1};
    if (!cs_world_agree(world, ranks % parts == 0 || refuse_parts(parts, ranks, by_node, error), error))
        return false;
    if (parts > 1)
        MPI_Comm_split(by_node ? world->node_comm : world->comm, team->group, team->part, &team->band_comm);
    return true;
}

void cs_team_free(cs_team *team) {
    if (team->parts > 1 && team->band_comm != MPI_COMM_NULL)
        MPI_Comm_free(&team->band_comm);
}

double *cs_team_gather(const cs_team *team, const double *values, int count) {
    const cs_world *world = team->world;
    double *all = world->rank == 0 ? cs_alloc((size_t)world->size * count, sizeof *all) : NULL;
    MPI_Request request;
    MPI_Igather(values, count, MPI_DOUBLE, all, count, MPI_DOUBLE, 0, world->comm, &request);
    cs_wait(&request);
    return all;
}
