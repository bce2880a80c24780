#include "core/base/band_group.h"

#include "core/base/text_stream.h"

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

bool cs_band_group_form(cs_world *band, const cs_world *world, int parts, bool by_node, cs_error *error) {
    const int rank = by_node ? world->node_rank : world->rank,
              ranks = by_node ? world->node_size : world->size;
    *band = (cs_world){0};
    if (!cs_world_agree(world, ranks % parts == 0 || refuse_parts(parts, ranks, by_node, error), error))
        return false;
    *band = *world;
    band->rank = rank % parts;
    band->size = parts;
    MPI_Comm_split(by_node ? world->node_comm : world->comm, rank / parts, rank, &band->comm);
    return true;
}

void cs_band_group_leave(cs_world *band) {
    if (band->size > 0)
        MPI_Comm_free(&band->comm);
    *band = (cs_world){0};
}
