#include "src/events/land.h"

#include "core/base/memory.h"

#include <stdlib.h>

static uint8_t *mark_shores(const cs_grid *grid, uint8_t *land) {
    for (int row = 0, i = 0; row < grid->height; row++) {
        for (int column = 0; column < grid->width; column++, i++) {
            for (int side = 1; land[i] == CS_INLAND && side < 9; side += 2) {
                const int64_t other = cs_pixel_at(grid, row + side / 3 - 1, column + side % 3 - 1);
                land[i] = other >= 0 && land[other] == CS_SEA ? CS_SHORE : CS_INLAND;
            }
        }
    }
    return land;
}

uint8_t *cs_land_from_shares(const cs_grid *grid, const float *shares) {
    const size_t pixels = (size_t)grid->height * grid->width;
    float half = 0.5F;
    for (size_t i = 0; i < pixels; i++)
        half = shares[i] > 1.5F ? 50 : half;
    uint8_t *land = cs_alloc(pixels, 1);
    for (size_t i = 0; i < pixels; i++)
        land[i] = shares[i] >= half ? CS_INLAND : CS_SEA;
    return mark_shores(grid, land);
}

// Where each column is crossed: a flip at the northernmost row south of the crossing.
typedef struct {
    const cs_grid *grid;
    uint8_t *flips, *odd; // (pixels), (width)
} crossings;

static void cross(crossings *self, int column, double lat) {
    const cs_grid *grid = self->grid;
    // Polygons close Antarctica along the pole, and lines do not.
    if (lat < -89.9)
        return;
    int row = cs_nearest_row(grid, fmin(fmax(lat, grid->lat[0]), grid->lat[grid->height - 1]));
    row -= grid->lat[row] > lat;
    if (row >= 0)
        self->flips[(size_t)row * grid->width + column] ^= 1;
    self->odd[column] ^= 1;
}

// The columns east of a longitude start at this number. It is not wrapped.
static int64_t columns_before(const cs_grid *grid, double lon) {
    // Outlines are cut at round longitudes, so a column is looked at a little to the east.
    return (int64_t)ceil((lon - grid->lon[0] - 1e-3) / cs_grid_lon_spacing(grid));
}

static void cross_segment(crossings *self, cs_coast_point a, cs_coast_point b) {
    const cs_grid *grid = self->grid;
    const double east = remainder((double)b.lon - a.lon, 360), spacing = cs_grid_lon_spacing(grid);
    const cs_coast_point west = east > 0 ? a : b, other = east > 0 ? b : a;
    const double near = grid->lon[0] + remainder(west.lon - grid->lon[0], 360);
    for (int turn = 0; turn < 2; turn++) {
        const double start = near + 360 * turn;
        const int64_t end = CS_MIN(columns_before(grid, start + fabs(east)), grid->width);
        for (int64_t column = CS_MAX(columns_before(grid, start), 0); column < end; column++) {
            const double share =
                fmin(fmax((grid->lon[0] + (double)column * spacing - start) / fabs(east), 0), 1);
            cross(self, (int)column, west.lat + share * (other.lat - west.lat));
        }
    }
}

// Going south from the North Pole, which is at sea, every outline changes sea to land or back.
uint8_t *cs_land_from_outlines(const cs_grid *grid, const cs_coast *coast) {
    const size_t width = grid->width;
    crossings self = {grid, cs_alloc(grid->height, width), cs_alloc(width, 1)};
    for (size_t i = 1; i < coast->count; i++)
        if (!coast->points[i].starts_line)
            cross_segment(&self, coast->points[i - 1], coast->points[i]);
    bool closed = coast->count > 0;
    for (size_t column = 1; column < width; column++)
        closed = closed && self.odd[column] == self.odd[0];
    free(self.odd);
    if (!closed) {
        free(self.flips);
        return NULL;
    }
    for (size_t i = (grid->height - 1) * width; i-- > 0;)
        self.flips[i] ^= self.flips[i + width];
    return mark_shores(grid, self.flips);
}

bool cs_comes_ashore(const cs_grid *grid, const uint8_t *land, cs_point from, cs_point to, cs_point *where) {
    const double stride = fmin(cs_grid_lat_spacing(grid), cs_grid_lon_spacing(grid)) * CS_RADIANS / 2;
    const int strides = (int)(cs_chord(from, to) / stride) + 1;
    bool was_at_sea = false;
    for (int i = 0; i <= strides; i++) {
        *where = cs_point_between(from, to, (double)i / strides);
        const int row = cs_nearest_row(grid, cs_point_lat(*where)),
                  column = cs_nearest_column(grid, cs_point_lon(*where));
        if (row < 0 || column < 0)
            continue;
        const bool at_sea = land[cs_pixel_at(grid, row, column)] == CS_SEA;
        if (was_at_sea && !at_sea)
            return true;
        was_at_sea = at_sea;
    }
    return false;
}
