#include "cpu/tuned/tiling.h"

// A thread's transformed filters are read for every batch, so they must stay in the last-level cache. But
// every group transforms the sources anew, which costs more than that where they are deep.
enum { FILTER_BYTES = 3 << 20, DEEP_FILTER_BYTES = 20 << 20, DEEP_GROUP_PLANES = 8 };

// Chooses the groups and teams that finish first. More groups repeat the sources' transform, and larger
// teams repeat the filters'. Costs are in units of one tile's product between two planes.
static void form_teams(cs_tiling *tiling, const cs_stage *stage, int threads) {
    const int targets = stage->target.count;
    const double source_cost = 0.35, filter_cost = stage->kernel > 1 ? 12 : 30;
    const double products = stage->backward ? 2 : 1;
    const size_t plane_bytes =
        (size_t)tiling->points * stage->source.count * CS_PLANE * CS_PLANE * sizeof(float);
    const size_t deep_planes =
        stage->tile == 6 ? 0 : CS_MIN(DEEP_FILTER_BYTES / plane_bytes, DEEP_GROUP_PLANES);
    const int most_planes = (int)CS_MAX(CS_MAX(FILTER_BYTES / plane_bytes, deep_planes), 2);
    double best = INFINITY;
    for (int planes = CS_MIN(targets, most_planes); planes >= 1; planes--) {
        int groups = CS_CEIL_DIV(targets, planes);
        for (int team = 1; team <= threads && team <= tiling->tiles; team++) {
            int rounds = CS_CEIL_DIV(groups, threads / team);
            int64_t tiles = CS_CEIL_DIV(tiling->tiles, team);
            double cost =
                rounds * (products * planes * (filter_cost + (double)tiles) + source_cost * (double)tiles);
            if (cost < best) {
                best = cost;
                tiling->groups = groups;
                tiling->group_planes = planes;
                tiling->team = team;
            }
        }
    }
}

// Up to a quarter of the tiles is spare. Backward, a share's own gradient costs as much as 6 tiles, and
// memory.
static void cut_shares(cs_tiling *tiling, bool backward) {
    const size_t gradients = CS_MIN(8 * (size_t)FILTER_BYTES / (tiling->filter_floats * sizeof(float)), 8);
    const int most = (backward ? (int)CS_MAX(gradients, 1) : 32) * tiling->team,
              least_batches = backward ? 4 : 1;
    const int64_t batches = tiling->team > 1 ? tiling->tiles / 4 / tiling->batch : 0;
    const int64_t share_batches = CS_MAX(CS_CEIL_DIV(batches, most), least_batches);
    const int spares = (int)(batches / share_batches);
    tiling->shares = tiling->team + spares;
    tiling->spare_size = share_batches * tiling->batch;
    tiling->own_tiles = tiling->tiles - spares * tiling->spare_size;
}

// An odd number of cache lines, so that rows this far apart spread over all cache sets.
static size_t staggered(size_t floats) {
    return (CS_CEIL_DIV(floats, CS_PLANE) | 1) * CS_PLANE;
}

cs_tiling cs_tiling_of(const cs_stage *stage, int threads, int chunk_planes) {
    const bool winograd = stage->kernel > 1;
    const int span = stage->tile + stage->kernel - 1;
    cs_tiling tiling = {.side = stage->tile,
                        .points = span * span,
                        .batch = stage->tile == 6 ? 16
                                 : winograd       ? 24
                                                  : 48};
    tiling.first_row = stage->first_row;
    tiling.team = 1;
    tiling.chunk_planes = chunk_planes;
    tiling.tile_columns = CS_CEIL_DIV(stage->columns, tiling.side);
    tiling.tiles = (int64_t)CS_CEIL_DIV(stage->rows, tiling.side) * tiling.tile_columns;
    form_teams(&tiling, stage, threads);

    const size_t depth = cs_side_room(&stage->source);
    const size_t chunk = (size_t)CS_MIN(chunk_planes, tiling.group_planes) * CS_PLANE;
    tiling.source_tile_step = depth % 128 ? depth : depth + CS_PLANE;
    tiling.source_point_step = staggered(tiling.batch * tiling.source_tile_step);
    tiling.target_tile_step = chunk;
    tiling.target_point_step = staggered(tiling.batch * chunk);
    tiling.filter_point_step = staggered(depth * tiling.group_planes * CS_PLANE);
    tiling.filter_floats = tiling.points * tiling.filter_point_step;
    cut_shares(&tiling, stage->backward);

    const size_t gradients = stage->backward ? CS_CEIL_DIV(tiling.shares, tiling.team) : 0;
    tiling.sources = tiling.filters + tiling.filter_floats;
    tiling.targets = tiling.sources + tiling.points * tiling.source_point_step;
    tiling.filter_gradients = tiling.targets + tiling.points * tiling.target_point_step;
    tiling.scratch = tiling.filter_gradients + gradients * tiling.filter_floats;
    return tiling;
}
