// The driver: a batch of tiles is transformed, multiplied and transformed back while it is in the cache.
//
// Backward, the layers' gradient is spread once and serves twice: against the filters it gives the tensors'
// gradient, and against the evaluated tensors the filters' gradient.
#ifndef CS_CPU_TUNED_KERNELS_SWEEP_H
#define CS_CPU_TUNED_KERNELS_SWEEP_H

#include "cpu/tuned/kernels/filters.h"
#include "cpu/tuned/kernels/product.h"
#include "cpu/tuned/kernels/thin.h"
#include "cpu/tuned/kernels/tiles.h"

#include <string.h>

// One thread's place in its sweep.
typedef struct {
    const cs_stage *stage;
    const cs_tiling *tiling;
    int first_plane, planes;      // its group of targets
    int64_t first_tile, end_tile; // the batch
    int64_t last_tile;            // of its share, exclusive
    float *filters, *filter_gradient, *sources, *targets;
    const float *in_place; // the batch's sources, if they need no copy
    lookahead *ahead;
} sweep_state;

typedef enum { READ_SOURCES, READ_TARGET_VALUES, WRITE_TARGETS } batch_move;

CS_INLINE void move_planes(int kernel, int side, cs_grid_ratio ratio, batch_move move, const sweep_state *at,
                           int first, int count) {
    const cs_stage *stage = at->stage;
    const cs_tiling *tiling = at->tiling;
    for (int64_t tile = at->first_tile; tile < at->end_tile;) {
        const tile_run run = run_at(stage, tiling, tile, at->end_tile);
        float *sources = at->sources + (tile - at->first_tile) * tiling->source_tile_step;
        float *targets = at->targets + (tile - at->first_tile) * tiling->target_tile_step;
        for (int i = 0; i < count; i++) {
            const cs_stage_plane *plane =
                &(move == READ_SOURCES ? &stage->source : &stage->target)->planes[first + i];
            if (move == READ_SOURCES)
                transform_in(kernel, side, ratio, SPREAD, stage->dilation, &stage->source, plane, plane->data,
                             run, sources + plane->place, tiling->source_tile_step,
                             tiling->source_point_step);
            else if (move == READ_TARGET_VALUES)
                transform_in(kernel, side, ratio, EVALUATE, stage->dilation, &stage->target, plane,
                             plane->value, run, targets + i * CS_PLANE, tiling->target_tile_step,
                             tiling->target_point_step);
            else if (plane->data)
                transform_out(kernel, side, ratio, stage, plane, run, targets + i * CS_PLANE,
                              tiling->target_tile_step, tiling->target_point_step);
        }
        tile += run.tiles;
    }
}

CS_INLINE void move_batch(batch_move move, const sweep_state *at, int first, int count) {
    WITH_SIZES(at->stage, move_planes, move, at, first, count);
}

static __attribute__((noinline)) void read_sources(const sweep_state *at) {
    move_batch(READ_SOURCES, at, 0, at->stage->source.count);
}

static __attribute__((noinline)) void read_target_values(const sweep_state *at, int first, int count) {
    move_batch(READ_TARGET_VALUES, at, first, count);
}

static __attribute__((noinline)) void write_targets(const sweep_state *at, int first, int count) {
    move_batch(WRITE_TARGETS, at, first, count);
}

// Where a point's filters lie, or their gradient.
static ptrdiff_t filters_of(const sweep_state *at, int point) {
    if (at->stage->ratio != CS_SAME_GRID)
        point = CS_MIN(point / STRIDED_SPAN, OUTER_POINTS) * (OUTER_POINTS + 1) +
                CS_MIN(point % STRIDED_SPAN, OUTER_POINTS);
    return point * (ptrdiff_t)at->tiling->filter_point_step;
}

static __attribute__((noinline)) void multiply_by_filters(const sweep_state *at, int point, int first,
                                                          int count) {
    const cs_tiling *tiling = at->tiling;
    const size_t filter_plane = cs_side_room(&at->stage->source) * CS_PLANE;
    const product of = {
        .scalars = at->in_place ? at->in_place : at->sources + point * tiling->source_point_step,
        .scalar_row_step = at->in_place ? (size_t)at->stage->source.planes->stride : tiling->source_tile_step,
        .scalar_depth_step = 1,
        .planes = at->filters + filters_of(at, point) + (first - at->first_plane) * filter_plane,
        .plane_step = CS_PLANE,
        .plane_gap = filter_plane,
        .depth = cs_side_depth(&at->stage->source),
        .result = at->targets + point * tiling->target_point_step,
        .result_step = tiling->target_tile_step,
        .result_gap = CS_PLANE,
        .next_planes = tiling->points > 1 ? filters_of(at, point + 1) - filters_of(at, point)
                                          : count * (ptrdiff_t)filter_plane,
        .ahead = at->ahead};
    while (count > 0 && !at->stage->target.planes[first + count - 1].data)
        count--;
    multiply(&of, (int)(at->end_tile - at->first_tile), count);
}

static __attribute__((noinline)) void multiply_into_gradient(const sweep_state *at, int point, int first,
                                                             int count) {
    const cs_tiling *tiling = at->tiling;
    const int channels = CS_PLANE * (count - 1) + at->stage->target.planes[first + count - 1].channels;
    const size_t pair_floats = (size_t)CS_PLANE * CS_PLANE;
    const product of = {.scalars = at->targets + point * tiling->target_point_step,
                        .scalar_row_step = 1,
                        .scalar_depth_step = tiling->target_tile_step,
                        .planes = at->sources + point * tiling->source_point_step,
                        .plane_step = tiling->source_tile_step,
                        .plane_gap = CS_PLANE,
                        .depth = (int)(at->end_tile - at->first_tile),
                        .result = at->filter_gradient + filters_of(at, point) +
                                  (first - at->first_plane) * pair_floats,
                        .result_step = CS_PLANE,
                        .result_gap = at->planes * pair_floats,
                        .accumulate = true,
                        .ahead = at->ahead};
    multiply(&of, channels, at->stage->source.count);
}

// Lists what the next batch reads and writes. Its top rows are still cached from the row of tiles above.
static void list_next_batch(const sweep_state *at) {
    const cs_stage *stage = at->stage;
    const int side = at->tiling->side, border = stage->kernel / 2;
    const int in = source_scale(stage->ratio), out = target_scale(stage->ratio);
    const int64_t end = CS_MIN(at->end_tile + at->tiling->batch, at->last_tile);
    at->ahead->next = at->ahead->count = 0;
    for (int64_t tile = at->end_tile; stage->dilation == 1 && tile < end && at->ahead->count < MOST_SPANS;) {
        const tile_run run = run_at(stage, at->tiling, tile, end);
        for (const cs_stage_plane *plane = stage->source.planes;
             plane < stage->source.planes + stage->source.count; plane++)
            look_ahead(at->ahead, &stage->source, plane, plane->data, in * run.row + border, in * run.column,
                       in * side, in * run.tiles * side + border);
        for (int i = 0; i < at->planes; i++) {
            const cs_stage_plane *plane = &stage->target.planes[at->first_plane + i];
            look_ahead(at->ahead, &stage->target, plane, plane->value, out * run.row, out * run.column,
                       out * side, out * run.tiles * side);
            look_ahead(at->ahead, &stage->target, plane, plane->streams ? NULL : plane->data, out * run.row,
                       out * run.column, out * side, out * run.tiles * side);
        }
        tile += run.tiles;
    }
}

// A short batch is rounded up, which might read beyond the tensor.
static const float *sources_in_place(const sweep_state *at) {
    if (!at->tiling->reads_in_place || at->end_tile - at->first_tile < at->tiling->batch)
        return NULL;
    const cs_stage_plane *source = at->stage->source.planes;
    const int64_t first_row = source->row + at->stage->first_row;
    return source->data + (first_row * at->stage->columns + at->first_tile) * source->stride;
}

static void sweep_batch(sweep_state *at) {
    at->in_place = sources_in_place(at);
    list_next_batch(at);
    if (!at->in_place)
        read_sources(at);
    for (int first = at->first_plane, end = first + at->planes; first < end; first += CHUNK_PLANES) {
        const int count = CS_MIN(CHUNK_PLANES, end - first);
        if (at->stage->backward)
            read_target_values(at, first, count);
        for (int point = 0; point < at->tiling->points; point++) {
            if (at->stage->backward)
                multiply_into_gradient(at, point, first, count);
            multiply_by_filters(at, point, first, count); // over the values, which are used up
        }
        write_targets(at, first, count);
    }
    fetch_rest(at->ahead);
}

static __attribute__((noinline)) void sweep_thin_batch(const sweep_state *at) {
    const size_t step = at->tiling->target_tile_step;
    for (int64_t tile = at->first_tile; tile < at->end_tile;) {
        const tile_run run = run_at(at->stage, at->tiling, tile, at->end_tile);
        multiply_thin(&at->stage->source, at->filters, run.row, run.column, run.tiles, at->sources,
                      at->targets, step);
        write_row(at->stage, at->stage->target.planes, run.row, run.column, run.tiles, at->targets, step);
        tile += run.tiles;
    }
}

static __attribute__((noinline)) void prepare_filters(const sweep_state *at) {
    if (cs_stage_is_thin(at->stage))
        pack_thin_filters(at->stage, at->filters);
    else
        WITH_SIZES(at->stage, pack_filters, at->stage, at->tiling, at->first_plane, at->planes, at->filters);
}

static void sweep_share(sweep_state *at, const cs_team_thread *member, int share) {
    const cs_tiling *tiling = at->tiling;
    if (at->stage->backward) {
        at->filter_gradient = member->team_scratch + cs_share_gradient(tiling, share, member->scratch_step);
        memset(at->filter_gradient, 0, tiling->filter_floats * sizeof(float));
    }
    at->last_tile = cs_share_start(tiling, share + 1);
    for (at->first_tile = cs_share_start(tiling, share); at->first_tile < at->last_tile;
         at->first_tile = at->end_tile) {
        at->end_tile = CS_MIN(at->first_tile + tiling->batch, at->last_tile);
        if (cs_stage_is_thin(at->stage))
            sweep_thin_batch(at);
        else
            sweep_batch(at);
    }
}

static void sweep(const cs_stage *stage, const cs_tiling *tiling, const cs_team_thread *member) {
    float *scratch = member->team_scratch + member->number * member->scratch_step;
    lookahead ahead;
    sweep_state at = {.stage = stage,
                      .ahead = &ahead,
                      .tiling = tiling,
                      .first_plane = member->group * tiling->group_planes,
                      .filters = scratch + tiling->filters,
                      .sources = scratch + tiling->sources,
                      .targets = scratch + tiling->targets};
    at.planes = CS_MIN(tiling->group_planes, stage->target.count - at.first_plane);
    prepare_filters(&at);
    for (int share = member->number; share < tiling->shares;
         share = tiling->team + atomic_fetch_add(member->spares_taken, 1))
        sweep_share(&at, member, share);
    END_STREAMS();
}

#endif
