#include "src/events/depth.h"

#include "core/geo/sphere.h"

// The distances along each row. A run that ends at the seam goes on in the row's first.
static void sink_rows(const cs_grid *grid, const cs_pixel_run *runs, int64_t count, float *along) {
    const int width = grid->width;
    for (int64_t first = 0, last = 0; first < count; first = ++last) {
        const int row = runs[first].start / width;
        while (last + 1 < count && runs[last + 1].start / width == row)
            last++;
        const bool joined = grid->wraps && runs[first].start % width == 0 &&
                            (runs[last].start + runs[last].length) % width == 0;
        const double km = cs_grid_lon_spacing(grid) * CS_KM_PER_DEGREE * cos(grid->lat[row] * CS_RADIANS);
        for (int64_t run = first; run <= last; run++) {
            const int before = joined && run == first ? runs[last].length : 0,
                      after = joined && run == last ? runs[first].length : 0;
            for (int i = 0; i < runs[run].length; i++)
                along[runs[run].start + i] =
                    (float)(km * CS_MIN(before + i + 1, runs[run].length - i + after));
        }
    }
}

static double squared_depth(const cs_grid *grid, const float *along, int row, int column) {
    double least = pow(along[(size_t)row * grid->width + column], 2);
    for (int way = -1; way <= 1; way += 2) {
        for (int other = row + way; other >= 0 && other < grid->height; other += way) {
            const double north = (grid->lat[other] - grid->lat[row]) * CS_KM_PER_DEGREE,
                         east = along[(size_t)other * grid->width + column];
            if (north * north >= least)
                break;
            least = fmin(least, north * north + east * east);
        }
    }
    return least;
}

void cs_sink_patch(const cs_grid *grid, const cs_pixel_run *runs, int64_t count, float *plane,
                   float *scratch) {
    sink_rows(grid, runs, count, scratch);
    for (const cs_pixel_run *run = runs; run < runs + count; run++)
        for (int32_t i = run->start; i < run->start + run->length; i++)
            plane[i] = (float)-sqrt(squared_depth(grid, scratch, i / grid->width, i % grid->width));
    for (const cs_pixel_run *run = runs; run < runs + count; run++)
        memset(scratch + run->start, 0, run->length * sizeof *scratch);
}
