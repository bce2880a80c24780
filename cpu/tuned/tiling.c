#include "cpu/tuned/tiling.h"

#include <string.h>

// A thread's transformed filters are read for every batch, so they must stay in the last-level cache. Every
// group of targets transforms the sources anew, and every slice of sources the targets.
enum { FILTER_BYTES = 4608 << 10, GRADIENT_BYTES = 24 << 20 };

// Chooses the groups and teams that finish first. More groups repeat the sources' transform, and larger
// teams repeat the filters'. Costs are in units of one tile's product between two planes.
static void form_teams(cs_tiling *tiling, const cs_stage *stage, int threads) {
    const int targets = stage->target.count;
    const double source_cost = 0.35, filter_cost = stage->kernel > 1 ? 12 : 30;
    const double products = stage->backward ? 2 : 1;
    const size_t plane_bytes =
        (size_t)tiling->filter_points * stage->source.count * CS_PLANE * CS_PLANE * sizeof(float);
    const int most_planes = (int)CS_MAX(FILTER_BYTES / plane_bytes, 2);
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
    const size_t gradients = CS_MIN(GRADIENT_BYTES / (tiling->filter_floats * sizeof(float)), 8);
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

// Whether the sources are already a matrix of (position, channel), whose rows do not crowd one cache set.
static bool is_matrix(const cs_stage *stage) {
    const cs_side *side = &stage->source;
    const cs_stage_plane *first = side->planes;
    const int top = first->row + stage->first_row;
    bool is = stage->kernel == 1 && !stage->backward && first->data && first->stride % 512 != 0 &&
              side->step == 1 && side->row_step == 1 && stage->columns == side->width && top >= side->top &&
              top + stage->rows <= side->rows;
    for (const cs_stage_plane *plane = first; is && plane < first + side->count; plane++)
        is = plane->data == first->data + plane->place && plane->stride == first->stride &&
             plane->row == first->row && plane->column == 0;
    return is;
}

int cs_slice_planes(const cs_stage *stage) {
    const int most = stage->kernel == 1 ? CS_MOST_SLICE_PLANES : stage->tile == CS_LARGE_TILE ? 13 : 16;
    return CS_CEIL_DIV(stage->source.count, CS_CEIL_DIV(stage->source.count, most));
}

cs_stage cs_slice_of(const cs_stage *stage, int first, int count, cs_stage_plane *planes) {
    cs_stage slice = *stage;
    const bool last = first + count >= stage->source.count;
    slice.source.count = CS_MIN(count, stage->source.count - first);
    slice.source.planes = memcpy(planes, stage->source.planes + first, slice.source.count * sizeof *planes);
    for (int i = 0; i < slice.source.count; i++)
        planes[i].place -= stage->source.planes[first].place;
    slice.target.planes =
        memcpy(planes + slice.source.count, stage->target.planes, stage->target.count * sizeof *planes);
    for (cs_stage_plane *to = slice.target.planes; to < slice.target.planes + slice.target.count; to++) {
        if (first > 0) {
            memset(to->bias, 0, sizeof to->bias);
            to->accumulate = true;
            to->streams = false;
        }
        if (!last) {
            to->map = NULL;
            to->activate = false;
        }
    }
    return slice;
}

cs_tiling cs_tiling_of(const cs_stage *stage, int threads, int chunk_planes) {
    const bool winograd = stage->kernel > 1;
    const int span = cs_tile_span(stage->kernel, stage->tile, stage->ratio),
              filter_span = cs_filter_span(stage->kernel, stage->tile, stage->ratio);
    cs_tiling tiling = {.side = stage->tile,
                        .points = span * span,
                        .filter_points = filter_span * filter_span,
                        .batch = stage->tile == CS_LARGE_TILE ? 16
                                 : winograd                   ? 24
                                                              : 48};
    tiling.first_row = stage->first_row;
    tiling.reads_in_place = is_matrix(stage);
    tiling.team = 1;
    tiling.tile_columns = cs_tiles_along(stage->columns, stage->dilation, tiling.side);
    tiling.subgrid_tiles =
        (int64_t)cs_tiles_along(stage->rows, stage->dilation, tiling.side) * tiling.tile_columns;
    tiling.tiles = tiling.subgrid_tiles * stage->dilation * stage->dilation;
    form_teams(&tiling, stage, threads);

    const size_t depth = cs_side_room(&stage->source);
    const size_t chunk = (size_t)CS_MIN(chunk_planes, tiling.group_planes) * CS_PLANE;
    tiling.source_tile_step = depth % 128 ? depth : depth + CS_PLANE;
    tiling.source_point_step = staggered(tiling.batch * tiling.source_tile_step);
    tiling.target_tile_step = chunk;
    tiling.target_point_step = staggered(tiling.batch * chunk);
    tiling.filter_point_step = staggered(depth * tiling.group_planes * CS_PLANE);
    tiling.filter_floats = tiling.filter_points * tiling.filter_point_step;
    cut_shares(&tiling, stage->backward);

    const size_t gradients = stage->backward ? CS_CEIL_DIV(tiling.shares, tiling.team) : 0;
    tiling.sources = tiling.filters + tiling.filter_floats;
    tiling.targets = tiling.sources + tiling.points * tiling.source_point_step;
    tiling.filter_gradients = tiling.targets + tiling.points * tiling.target_point_step;
    tiling.scratch = tiling.filter_gradients + gradients * tiling.filter_floats;
    return tiling;
}
