// What prediction does to every pixel before and after the network, for host code and GPU kernels. Pointers
// here lead into the memory of whichever back end does the work.
#ifndef CS_CORE_NET_PIXEL_RULE_H
#define CS_CORE_NET_PIXEL_RULE_H

#include "core/geo/stencil.h"

#include <float.h>
#include <stddef.h>

// Some rows of `count` planes of a grid, stored as (count, rows, width).
typedef struct {
    float *data;
    int count, first_row, rows, width;
} cs_planes;

CS_INLINE size_t cs_planes_pixels(const cs_planes *planes) {
    return (size_t)planes->rows * planes->width;
}

CS_INLINE size_t cs_planes_bytes(const cs_planes *planes) {
    return planes->count * cs_planes_pixels(planes) * sizeof(float);
}

// `row` counts in the whole grid.
CS_INLINE float *cs_planes_row(const cs_planes *planes, int plane, int row) {
    return planes->data + ((size_t)plane * planes->rows + (row - planes->first_row)) * planes->width;
}

// For rows `first_row` up to `end_row` of `to`. `from` must hold all the rows that they lie between.
typedef struct {
    cs_planes from, to;
    int first_row, end_row;
    const cs_stencil *rows, *columns; // of the whole grid of `to`
    // Fields overwrite `to`, with NaN outside `from`. Probabilities are added to it.
    int adds;
} cs_regrid_job;

CS_INLINE void cs_regrid_pixel(const cs_regrid_job *job, int plane, int row, int column) {
    cs_stencil between = job->rows[row];
    float value = job->adds ? 0 : NAN, *target = cs_planes_row(&job->to, plane, row) + column;
    if (between.low >= 0 && job->columns[column].low >= 0) {
        between.low -= job->from.first_row;
        between.high -= job->from.first_row;
        value = cs_interpolate(cs_planes_row(&job->from, plane, job->from.first_row), job->from.width,
                               between, job->columns[column]);
    }
    *target = job->adds ? *target + value : value;
}

// From a channel's physical values to the network's.
typedef struct {
    float shift, factor;
    float mirror_sign; // -1 for a northward wind
} cs_input_scale;

// A missing value becomes 0.
CS_INLINE float cs_scale_input(cs_input_scale scale, int mirrored, float value) {
    float scaled = ((mirrored ? scale.mirror_sign : 1) * value - scale.shift) * scale.factor;
    return fabsf(value) <= FLT_MAX ? scaled : 0;
}

// One pass of a network over a tile of a sample that may be mirrored north to south and rolled. `row` counts
// the network's own rows, and `index` the tile's columns from its western edge.
typedef struct {
    cs_planes fields; // physical values
    const cs_input_scale *scales;
    cs_planes sums;      // gets `weight` times the probabilities of the pixels that are kept
    int32_t *not_finite; // is set if one of those is not finite
    float weight;

    int rows, columns;
    int mirrored, first_grid_row; // the grid's row of row 0, from which they run south if mirrored
    int first_grid_column;        // of index 0; the grid's columns wrap
    int shift;                    // the network's column of index 0; its columns wrap too
    int keep_first_row, keep_end_row, keep_first_index, keep_end_index;
} cs_tile_job;

CS_INLINE int cs_tile_grid_row(const cs_tile_job *job, int row) {
    return job->first_grid_row + (job->mirrored ? -row : row);
}

CS_INLINE int cs_tile_grid_column(const cs_tile_job *job, int index) {
    int column = job->first_grid_column + index;
    return column < job->fields.width ? column : column - job->fields.width;
}

CS_INLINE int cs_tile_network_column(const cs_tile_job *job, int index) {
    int column = job->shift + index;
    return column < job->columns ? column : column - job->columns;
}

// The first class with the largest value.
CS_INLINE uint8_t cs_most_likely_class(const cs_planes *sums, size_t pixel) {
    int best = 0;
    float largest = sums->data[pixel];
    for (int class_id = 1; class_id < sums->count; class_id++) {
        float value = sums->data[class_id * cs_planes_pixels(sums) + pixel];
        best = value > largest ? class_id : best;
        largest = value > largest ? value : largest;
    }
    return (uint8_t)best;
}

#endif
