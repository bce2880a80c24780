// Filters on their way from the parameters into the products' layout, and their gradient on its way back.
//
// Filters lie as (point, target plane, source channel, 16 target channels), and their gradient as
// (point, source plane, target channel, 16 source channels).
#ifndef CS_CPU_TUNED_KERNELS_FILTERS_H
#define CS_CPU_TUNED_KERNELS_FILTERS_H

#include "cpu/tuned/kernels/winograd.h"

// Calls a function with the stage's kernel, tile and ratio, as constants, before its other arguments.
#define WITH_SIZES(stage, function, ...)                                                                     \
    ((stage)->kernel == 1               ? function(1, 1, CS_SAME_GRID, __VA_ARGS__)                          \
     : (stage)->kernel == 5             ? function(5, 4, CS_SAME_GRID, __VA_ARGS__)                          \
     : (stage)->tile == 4               ? function(3, 4, CS_SAME_GRID, __VA_ARGS__)                          \
     : (stage)->tile == 6               ? function(3, 6, CS_SAME_GRID, __VA_ARGS__)                          \
     : (stage)->ratio == CS_HALVES_GRID ? function(3, 3, CS_HALVES_GRID, __VA_ARGS__)                        \
                                        : function(3, 3, CS_DOUBLES_GRID, __VA_ARGS__))

CS_INLINE void find_point_weights(int kernel, int tile, cs_grid_ratio ratio, float *weights) {
    const int span = cs_filter_span(kernel, tile, ratio), nodes = ratio == CS_SAME_GRID ? span : OUTER_POINTS;
    float along[MAX_SPAN];
    for (int point = 0; point < span; point++)
        along[point] = kernel > 1 && point < nodes ? point_weight(nodes, point) : 1;
    for (int point = 0; point < span * span; point++)
        weights[point] = along[point / span] * along[point % span];
}

CS_INLINE void pack_filters(int kernel, int tile, cs_grid_ratio ratio, const cs_stage *stage,
                            const cs_tiling *tiling, int first, int planes, float *all) {
    const int span = cs_filter_span(kernel, tile, ratio), taps = kernel * kernel;
    float weights[MAX_SPAN * MAX_SPAN];
    find_point_weights(kernel, tile, ratio, weights);
    ALIGNED float filter[CS_PLANE][MAX_TAPS][CS_PLANE], points[MAX_SPAN * MAX_SPAN][CS_PLANE];
    for (int target = first; target < first + planes; target++)
        for (int source = 0; source < stage->source.count; source++) {
            const cs_filter_block block = cs_stage_filter_block(stage, source, target);
            const int sources = stage->source.planes[source].channels,
                      targets = stage->target.planes[target].channels;
            for (int s = 0; s < CS_PLANE; s++)
                for (int t = 0; t < CS_PLANE; t++) {
                    const bool real = s < sources && t < targets;
                    const size_t at = block.first + s * block.source_step + t * block.target_step;
                    _Pragma("GCC unroll 25") for (int tap = 0; tap < taps; tap++) filter[s][tap][t] =
                        real ? stage->filters[at + cs_stage_tap(stage, tap)] : 0;
                }
            float *packed =
                all + ((target - first) * cs_side_room(&stage->source) + stage->source.planes[source].place) *
                          CS_PLANE;
            for (int s = 0; s < CS_PLANE; s++, packed += CS_PLANE) {
                if (kernel > 1)
                    transform(EVALUATE, ratio, span, kernel, filter[s][0], kernel * CS_PLANE, CS_PLANE,
                              points[0], CS_PLANE);
                for (int point = 0; point < span * span; point++) {
                    const float *from = kernel > 1 ? points[point] : filter[s][0];
                    UNROLL
                    for (int lane = 0; lane < CS_PLANE; lane += LANES)
                        store(packed + point * tiling->filter_point_step + lane,
                              weights[point] * load(from + lane));
                }
            }
        }
}

// A tap's gradient is often exactly 0, but here it is a difference of larger terms, and Adam would magnify
// the rounding that remains. So a value within the last bit of those terms is taken as 0.
CS_INLINE void collect_gradient(int kernel, int tile, cs_grid_ratio ratio, float points[][CS_PLANE],
                                float filter[][CS_PLANE]) {
    const int span = cs_filter_span(kernel, tile, ratio);
    transform(COLLECT, ratio, span, kernel, points[0], span * CS_PLANE, CS_PLANE, filter[0], CS_PLANE);
    for (int lane = 0; lane < CS_PLANE; lane += LANES) {
        vec terms = {0};
        for (int point = 0; point < span * span; point++)
            terms += magnitude(load(points[point] + lane));
        for (int tap = 0; tap < kernel * kernel; tap++) {
            const vec value = load(filter[tap] + lane);
            store(filter[tap] + lane, only_where(~(magnitude(value) < 0x1p-23F * terms), value));
        }
    }
}

// Adds the gradient between one source and one target plane.
CS_INLINE void unpack_gradient(int kernel, int tile, cs_grid_ratio ratio, const cs_stage *stage,
                               const cs_tiling *tiling, int source, int target, const float *weights,
                               const float *packed) {
    const int span = cs_filter_span(kernel, tile, ratio), taps = kernel * kernel;
    const cs_filter_block block = cs_stage_filter_block(stage, source, target);
    ALIGNED float filter[MAX_TAPS][CS_PLANE], points[MAX_SPAN * MAX_SPAN][CS_PLANE];
    for (int t = 0; t < stage->target.planes[target].channels; t++, packed += CS_PLANE) {
        for (int point = 0; point < span * span; point++) {
            UNROLL
            for (int lane = 0; lane < CS_PLANE; lane += LANES)
                store((kernel > 1 ? points[point] : filter[0]) + lane,
                      weights[point] * load(packed + point * tiling->filter_point_step + lane));
        }
        if (kernel > 1)
            collect_gradient(kernel, tile, ratio, points, filter);
        for (int s = 0; s < stage->source.planes[source].channels; s++) {
            float *gradient =
                stage->filter_gradient + block.first + s * block.source_step + t * block.target_step;
            _Pragma("GCC unroll 25") for (int tap = 0; tap < taps; tap++)
                gradient[cs_stage_tap(stage, tap)] += filter[tap][s];
        }
    }
}

// Sums `floats` from `offset` of every point into the first share, in the shares' order.
static void sum_shares(const cs_tiling *tiling, const cs_team_thread *member, size_t offset, size_t floats) {
    for (int point = 0; point < tiling->filter_points; point++, offset += tiling->filter_point_step)
        for (int share = 1; share < tiling->shares; share++) {
            float *sum = member->team_scratch + tiling->filter_gradients + offset;
            const float *part =
                member->team_scratch + cs_share_gradient(tiling, share, member->scratch_step) + offset;
            for (size_t i = 0; i < floats; i += LANES)
                store(sum + i, load(sum + i) + load(part + i));
        }
}

CS_INLINE void unpack_gradients(int kernel, int tile, cs_grid_ratio ratio, const cs_stage *stage,
                                const cs_tiling *tiling, const cs_team_thread *member) {
    const int first = member->group * tiling->group_planes,
              planes = CS_MIN(tiling->group_planes, stage->target.count - first);
    const int pairs = stage->source.count * planes, start = pairs * member->number / tiling->team,
              end = pairs * (member->number + 1) / tiling->team;
    const size_t pair_floats = (size_t)CS_PLANE * CS_PLANE;
    float weights[MAX_SPAN * MAX_SPAN];
    find_point_weights(kernel, tile, ratio, weights);
    sum_shares(tiling, member, start * pair_floats, (end - start) * pair_floats);
    for (int pair = start; pair < end; pair++)
        unpack_gradient(kernel, tile, ratio, stage, tiling, pair / planes, first + pair % planes, weights,
                        member->team_scratch + tiling->filter_gradients + pair * pair_floats);
}

static void add_filter_gradient(const cs_stage *stage, const cs_tiling *tiling,
                                const cs_team_thread *member) {
    WITH_SIZES(stage, unpack_gradients, stage, tiling, member);
}

#endif
