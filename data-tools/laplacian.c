#include "data-tools/laplacian.h"

#include "core/base/memory.h"
#include "core/base/numeric.h"
#include "core/geo/sphere.h"

static const double DISTANCE = 10 * CS_RADIANS;

static struct cs_neighbour find_neighbour(const cs_grid *grid, int row, double bearing) {
    const double from = grid->lat[row] * CS_RADIANS, spacing = cs_grid_lon_spacing(grid);
    const double outward = cos(from) * cos(DISTANCE) - sin(from) * sin(DISTANCE) * cos(bearing),
                 east = sin(DISTANCE) * sin(bearing),
                 up = sin(from) * cos(DISTANCE) + cos(from) * sin(DISTANCE) * cos(bearing);
    const int shift = spacing > 0 ? (int)lround(atan2(east, outward) / CS_RADIANS / spacing) : 0;
    // The latitude at which that column comes nearest.
    const double lat =
        atan2(up, outward * cos(shift * spacing * CS_RADIANS) + east * sin(shift * spacing * CS_RADIANS)) /
        CS_RADIANS;
    const int other = cs_nearest_row(grid, lat);
    const double radians =
        other < 0 ? 0
                  : cs_distance_km(grid->lat[row], 0, grid->lat[other], shift * spacing) / CS_EARTH_RADIUS_KM;
    return radians > 1e-9 ? (struct cs_neighbour){other, shift, (float)(1 / (radians * radians))}
                          : (struct cs_neighbour){.row = -1};
}

cs_laplacian_row *cs_laplacian_plan(const cs_grid *grid) {
    cs_laplacian_row *plan = cs_alloc(grid->height, sizeof *plan);
    for (int row = 0; row < grid->height; row++)
        for (int place = 0; place < CS_LAPLACIAN_PLACES; place++)
            plan[row].neighbours[place] = find_neighbour(grid, row, 2 * M_PI * place / CS_LAPLACIAN_PLACES);
    return plan;
}

static float at_point(const cs_grid *grid, const cs_laplacian_row *plan, const float *field, float here,
                      int column) {
    float sum = 0;
    int count = 0;
    for (const struct cs_neighbour *place = plan->neighbours; place < plan->neighbours + CS_LAPLACIAN_PLACES;
         place++) {
        const int64_t pixel = cs_pixel_at(grid, place->row, column + place->shift);
        if (pixel >= 0 && !isnan(field[pixel])) {
            sum += place->weight * (field[pixel] - here);
            count++;
        }
    }
    return count ? 4 * sum / (float)count : NAN;
}

// Up to the first seam or edge that a neighbour meets. Gives NaN if one lies beyond the grid.
static int along_stretch(const cs_grid *grid, const cs_laplacian_row *plan, const float *field,
                         const float *here, int first, float *result) {
    const float *there[CS_LAPLACIAN_PLACES];
    float weights[CS_LAPLACIAN_PLACES];
    int length = grid->width - first;
    for (int place = 0; place < CS_LAPLACIAN_PLACES; place++) {
        const struct cs_neighbour *own = &plan->neighbours[place];
        const int column = cs_wrap(first + own->shift, grid->width);
        const int64_t pixel = cs_pixel_at(grid, own->row, first + own->shift);
        there[place] = pixel < 0 ? here + first : field + pixel;
        weights[place] = pixel < 0 ? NAN : own->weight * 4 / CS_LAPLACIAN_PLACES;
        length = CS_MIN(length, grid->width - column);
    }
#pragma omp simd
    for (int i = 0; i < length; i++) {
        float sum = 0;
#pragma GCC unroll 8
        for (int place = 0; place < CS_LAPLACIAN_PLACES; place++)
            sum += weights[place] * (there[place][i] - here[first + i]);
        result[first + i] = sum;
    }
    return length;
}

void cs_laplacian_of_row(const cs_grid *grid, const cs_laplacian_row *plan, const float *field, int row,
                         float *result) {
    const float *here = field + (size_t)row * grid->width;
    for (int first = 0; first < grid->width;)
        first += along_stretch(grid, &plan[row], field, here, first, result);
    int unknown = 0;
#pragma omp simd reduction(| : unknown)
    for (int column = 0; column < grid->width; column++)
        unknown |= result[column] != result[column];
    for (int column = 0; unknown && column < grid->width; column++)
        if (isnan(result[column]))
            result[column] = at_point(grid, &plan[row], field, here[column], column);
}
