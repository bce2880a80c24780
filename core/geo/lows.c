#include "core/geo/lows.h"

#include "core/base/memory.h"
#include "core/geo/sphere.h"

#include <stdlib.h>
#include <string.h>

cs_low_finder cs_low_finder_make(const cs_grid *grid) {
    const size_t pixels = (size_t)grid->height * grid->width;
    return (cs_low_finder){grid, cs_alloc(pixels, sizeof(uint32_t)),
                           .pending = cs_resize(NULL, pixels, sizeof(int32_t))};
}

void cs_low_finder_free(cs_low_finder *finder) {
    free(finder->visitor);
    free(finder->pending);
    *finder = (cs_low_finder){0};
}

// Floods outward while the field stays below the rise. The contour is open if the flood gets too far or
// leaves the grid; and a deeper point inside it, or an equal earlier one, is the true centre.
bool cs_is_closed_low(cs_low_finder *finder, const float *field, int64_t pixel, double rise, double degrees) {
    const cs_grid *grid = finder->grid;
    const float lowest = field[pixel];
    if (++finder->flood == 0) {
        memset(finder->visitor, 0, (size_t)grid->height * grid->width * sizeof *finder->visitor);
        finder->flood = 1;
    }
    finder->visitor[pixel] = finder->flood;
    finder->pending[0] = (int32_t)pixel;
    for (int64_t next = 0, end = 1; next < end; next++) {
        const int32_t here = finder->pending[next], row = here / grid->width, column = here % grid->width;
        for (int neighbour = 0; neighbour < 9; neighbour++) {
            const int64_t other = cs_pixel_at(grid, row + neighbour / 3 - 1, column + neighbour % 3 - 1);
            if (other < 0 || !(field[other] > lowest || (field[other] == lowest && other >= pixel)))
                return false;
            if (finder->visitor[other] == finder->flood || field[other] >= lowest + rise)
                continue;
            finder->visitor[other] = finder->flood;
            finder->pending[end++] = (int32_t)other;
        }
        if (next > 0 && cs_degrees_between(grid, pixel, here) > degrees)
            return false;
    }
    return true;
}
