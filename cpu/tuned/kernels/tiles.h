// Tiles on their way from a plane's pixels to the points that are multiplied, and back.
#ifndef CS_CPU_TUNED_KERNELS_TILES_H
#define CS_CPU_TUNED_KERNELS_TILES_H

#include "cpu/tuned/kernels/pixels.h"
#include "cpu/tuned/kernels/winograd.h"

// Tiles that lie side by side in one row of tiles.
typedef struct {
    int row, column; // the first one's first position
    int tiles;
} tile_run;

static tile_run run_at(const cs_stage *stage, const cs_tiling *tiling, int64_t tile, int64_t end) {
    const int column = (int)(tile % tiling->tile_columns), subgrid = (int)(tile / tiling->subgrid_tiles),
              row = (int)(tile % tiling->subgrid_tiles / tiling->tile_columns),
              reach = tiling->side * stage->dilation;
    return (tile_run){tiling->first_row + subgrid / stage->dilation + row * reach,
                      subgrid % stage->dilation + column * reach,
                      (int)CS_MIN(end - tile, tiling->tile_columns - column)};
}

// Pixels along each side of a position.
CS_INLINE int source_scale(cs_grid_ratio ratio) {
    return ratio == CS_HALVES_GRID ? 2 : 1;
}

CS_INLINE int target_scale(cs_grid_ratio ratio) {
    return ratio == CS_DOUBLES_GRID ? 2 : 1;
}

// SPREAD reads each tile with its border, EVALUATE the tile alone. The first four are constants.
CS_INLINE void transform_in(int kernel, int side, cs_grid_ratio ratio, transform_step step, int dilation,
                            const cs_side *of, const cs_stage_plane *plane, const float *pixels, tile_run run,
                            float *out, size_t tile_step, size_t point_step) {
    if (kernel == 1) {
        read_row(of, plane, pixels, run.row, run.column, run.tiles, out, tile_step);
        return;
    }
    const int border = step == SPREAD && ratio == CS_SAME_GRID ? kernel / 2 : 0;
    const int scale = step == SPREAD ? source_scale(ratio) : target_scale(ratio);
    const int size = scale * side + 2 * border + (step == SPREAD && ratio != CS_SAME_GRID);
    const int top = plane->row + scale * run.row - border * dilation, last = (size - 1) * dilation;
    ALIGNED float edge[MAX_SPAN][MAX_SPAN][CS_PLANE];
    for (int done = 0, left = plane->column + scale * run.column - border * dilation; done < run.tiles;
         done++, left += scale * side * dilation, out += tile_step) {
        const float *in = edge[0][0];
        size_t row_step = MAX_SPAN * CS_PLANE, column_step = CS_PLANE;
        if (top >= of->top && left >= 0 && top + last < of->rows && left + last < of->width) {
            column_step = (size_t)plane->stride * dilation;
            row_step = of->width * column_step;
            in = pixels + ((size_t)top * of->width + left) * plane->stride;
        } else {
            for (int row = 0; row < size; row++)
                read_pixels(of, plane, pixels, top + row * dilation, left, dilation, size, edge[row][0],
                            CS_PLANE);
        }
        transform(step, ratio, cs_tile_span(kernel, side, ratio), size, in, row_step, column_step, out,
                  point_step);
    }
}

CS_INLINE void transform_out(int kernel, int side, cs_grid_ratio ratio, const cs_stage *stage,
                             const cs_stage_plane *plane, tile_run run, const float *in, size_t tile_step,
                             size_t point_step) {
    if (kernel == 1) {
        write_row(stage, plane, run.row, run.column, run.tiles, in, tile_step);
        return;
    }
    const int span = cs_tile_span(kernel, side, ratio), scale = target_scale(ratio), size = scale * side;
    writer to = writer_of(stage, plane);
    to.side.row_step = to.side.step = stage->dilation;
    to.plane.row += scale * run.row;
    to.plane.column += scale * run.column;
    ALIGNED float results[MAX_SPAN * MAX_SPAN][CS_PLANE];
    for (int done = 0; done < run.tiles; done++, in += tile_step) {
        transform(COLLECT, ratio, span, size, in, span * point_step, point_step, results[0], CS_PLANE);
        write_block(&to, 0, done * size, size, size, results[0], size * CS_PLANE, CS_PLANE);
    }
}

#endif
