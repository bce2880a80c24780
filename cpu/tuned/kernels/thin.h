// The product for a layer of very few outputs, such as the logits. A vector of target channels would be
// mostly padding, so here the lanes run along the sources, which are read where they lie.
#ifndef CS_CPU_TUNED_KERNELS_THIN_H
#define CS_CPU_TUNED_KERNELS_THIN_H

#include "cpu/tuned/kernels/pixels.h"

#include <string.h>

enum { THIN_PIXELS = LANES == 16 ? 4 : 2, THIN_AHEAD = 16 };

// As (source plane, target channel, 16 source channels).
static void pack_thin_filters(const cs_stage *stage, float *packed) {
    for (int source = 0; source < stage->source.count; source++) {
        const cs_filter_block block = cs_stage_filter_block(stage, source, 0);
        for (int t = 0; t < CS_NARROW; t++)
            for (int s = 0; s < CS_PLANE; s++)
                *packed++ = s < stage->source.planes[source].channels && t < stage->target.planes->channels
                                ? stage->filters[block.first + s * block.source_step + t * block.target_step]
                                : 0;
    }
}

typedef struct {
    const float *first;
    size_t step;
} thin_source;

// A plane that reaches over an edge, or whose last lanes are not its own, is copied to `spare`.
static thin_source find_thin_source(const cs_side *side, const cs_stage_plane *plane, int row, int column,
                                    int count, float *spare) {
    const int y = plane->row + side->row_step * row, x = plane->column + side->step * column;
    if (plane->channels == CS_PLANE && y >= side->top && y < side->rows && x >= 0 &&
        x + side->step * (count - 1) < side->width)
        return (thin_source){plane->data + ((size_t)y * side->width + x) * plane->stride,
                             (size_t)side->step * plane->stride};
    read_row(side, plane, plane->data, row, column, count, spare, CS_PLANE);
    return (thin_source){spare, CS_PLANE};
}

CS_INLINE float lane_sum(vec terms) {
    quad parts[LANES / CS_NARROW];
    memcpy(parts, &terms, sizeof terms);
    UNROLL
    for (int part = 1; part < LANES / CS_NARROW; part++)
        parts[0] += parts[part];
    return (parts[0][0] + parts[0][2]) + (parts[0][1] + parts[0][3]);
}

// `count` is a constant.
CS_INLINE void multiply_thin_pixels(const thin_source *sources, int planes, const float *filters, int first,
                                    int count, float *results, size_t step) {
    vec sums[THIN_PIXELS][CS_NARROW] = {0};
    for (const thin_source *source = sources; source < sources + planes;
         source++, filters += CS_NARROW * CS_PLANE) {
        UNROLL
        for (int i = 0; i < count; i++) {
            const float *pixel = source->first + (first + i) * source->step;
            __builtin_prefetch((const void *)((uintptr_t)pixel + THIN_AHEAD * sizeof(float) * source->step),
                               0, 2);
            UNROLL
            for (int k = 0; k < CS_NARROW * PLANE_VECS; k++)
                sums[i][k / PLANE_VECS] += load(pixel + k % PLANE_VECS * LANES) * load(filters + k * LANES);
        }
    }
    UNROLL
    for (int i = 0; i < count; i++) {
        float *result = memset(results + (first + i) * step, 0, CS_PLANE * sizeof(float));
        UNROLL
        for (int t = 0; t < CS_NARROW; t++)
            result[t] = lane_sum(sums[i][t]);
    }
}

// For `count` positions of a row. `spare` has room for them in every source plane.
static void multiply_thin(const cs_side *side, const float *filters, int row, int column, int count,
                          float *spare, float *results, size_t step) {
    thin_source sources[CS_MOST_SLICE_PLANES];
    for (int i = 0; i < side->count; i++)
        sources[i] = find_thin_source(side, &side->planes[i], row, column, count,
                                      spare + (size_t)i * count * CS_PLANE);
    int done = 0;
    for (; done + THIN_PIXELS <= count; done += THIN_PIXELS)
        multiply_thin_pixels(sources, side->count, filters, done, THIN_PIXELS, results, step);
    for (; done < count; done++)
        multiply_thin_pixels(sources, side->count, filters, done, 1, results, step);
}

#endif
