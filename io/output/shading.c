#include "io/output/shading.h"

#include "core/base/memory.h"
#include "core/base/numeric.h"
#include "core/networks/network.h"
#include "io/output/chart.h"
#include "io/output/classes.h"

#include <math.h>
#include <stdlib.h>

enum { MISSING = CS_SHADES, COAST, FIRST_CLASS };

cs_shade_range cs_shade_range_of(const float *values, size_t count) {
    double low = INFINITY, high = -INFINITY;
    for (size_t i = 0; i < count; i++) {
        if (isfinite(values[i])) {
            low = CS_MIN(low, values[i]);
            high = CS_MAX(high, values[i]);
        }
    }
    if (low > high)
        return (cs_shade_range){0, 1};
    if (low == high)
        return (cs_shade_range){low, low + fmax(1, fabs(low))};
    double step = cs_round_step((high - low) / 12);
    return (cs_shade_range){floor(low / step) * step + 0.0, ceil(high / step) * step};
}

cs_colour cs_shade_colour(int shade) {
    static const double STOPS[][3] = {{255, 255, 255}, {214, 233, 240}, {150, 202, 224},
                                      {84, 156, 204},  {43, 101, 170},  {20, 48, 106}};
    double place = (double)shade / (CS_SHADES - 1) * (CS_COUNT(STOPS) - 1);
    int stop = CS_MIN((int)place, CS_COUNT(STOPS) - 2);
    uint8_t parts[3];
    for (int part = 0; part < 3; part++)
        parts[part] =
            lround(STOPS[stop][part] + (place - stop) * (STOPS[stop + 1][part] - STOPS[stop][part]));
    return (cs_colour){parts[0], parts[1], parts[2]};
}

cs_extent cs_grid_extent(const cs_grid *grid) {
    double half_row = grid->height > 1 ? cs_grid_lat_spacing(grid) / 2 : 0.5;
    double half_column = grid->width > 1 ? cs_grid_lon_spacing(grid) / 2 : 0.5;
    return (cs_extent){grid->lat[0] - half_row, grid->lat[grid->height - 1] + half_row,
                       grid->lon[0] - half_column, grid->lon[grid->width - 1] + half_column};
}

double cs_extent_longitude(const cs_extent *extent, double lon) {
    double middle = (extent->west + extent->east) / 2;
    return middle + remainder(lon - middle, 360);
}

static int nearest(const double *rising, int count, double value) {
    int low = 0, high = count - 1;
    while (low < high) {
        int middle = (low + high) / 2;
        if (value > (rising[middle] + rising[middle + 1]) / 2)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

void cs_grid_even_points(const cs_grid *grid, int height, int width, int **rows, int **columns) {
    cs_extent extent = cs_grid_extent(grid);
    *rows = cs_alloc(height, sizeof **rows);
    *columns = cs_alloc(width, sizeof **columns);
    for (int y = 0; y < height; y++)
        (*rows)[y] = nearest(grid->lat, grid->height,
                             extent.north - (y + 0.5) / height * (extent.north - extent.south));
    for (int x = 0; x < width; x++)
        (*columns)[x] =
            nearest(grid->lon, grid->width, extent.west + (x + 0.5) / width * (extent.east - extent.west));
}

static cs_picture shaded_image(int height, int width) {
    cs_picture image = cs_picture_make(height, width);
    for (int shade = 0; shade < CS_SHADES; shade++)
        image.palette[shade] = cs_shade_colour(shade);
    image.palette[MISSING] = (cs_colour){200, 200, 200};
    image.palette[COAST] = (cs_colour){70, 78, 86};
    for (int class_id = 0; class_id < CS_MAX_CLASSES; class_id++) {
        unsigned long colour = strtoul(cs_class_colour(class_id) + 1, NULL, 16);
        image.palette[FIRST_CLASS + class_id] = (cs_colour){colour >> 16, colour >> 8 & 255, colour & 255};
    }
    image.colours = FIRST_CLASS + CS_MAX_CLASSES;
    return image;
}

static uint8_t shade_of(float value, cs_shade_range range) {
    if (!isfinite(value))
        return MISSING;
    return (uint8_t)fmin(fmax((value - range.low) / (range.high - range.low) * CS_SHADES, 0), CS_SHADES - 1);
}

cs_picture cs_shade_field(const cs_grid *grid, const float *values, cs_shade_range range, int height,
                          int width) {
    cs_picture image = shaded_image(height, width);
    int *rows, *columns;
    cs_grid_even_points(grid, height, width, &rows, &columns);
    for (int y = 0; y < height; y++)
        for (int x = 0; x < width; x++)
            image.pixels[(size_t)y * width + x] =
                shade_of(values[(size_t)rows[y] * grid->width + columns[x]], range);
    free(rows);
    free(columns);
    return image;
}

static void draw_coast(cs_picture *image, const cs_grid *grid, const cs_coast *coast) {
    cs_extent extent = cs_grid_extent(grid);
    double finest =
        fmin((extent.north - extent.south) / grid->height, (extent.east - extent.west) / grid->width);
    for (size_t i = 1; i < coast->count; i++) {
        cs_coast_point from = coast->points[i - 1], to = coast->points[i];
        if (to.starts_line)
            continue;
        double north = to.lat - from.lat, east = remainder(to.lon - from.lon, 360);
        int dots = 1 + (int)fmin(hypot(north, east) / finest, CS_MAX_GRID_SIDE);
        for (int dot = 0; dot < dots; dot++) {
            double lat = from.lat + north * dot / dots;
            double lon = cs_extent_longitude(&extent, from.lon + east * dot / dots);
            if (lat < extent.south || lat > extent.north || lon < extent.west || lon > extent.east)
                continue;
            size_t y = grid->height - 1 - nearest(grid->lat, grid->height, lat);
            image->pixels[y * grid->width + nearest(grid->lon, grid->width, lon)] = COAST;
        }
    }
}

static bool on_outline(const cs_grid *grid, const uint8_t *mask, int row, int column, int thickness) {
    uint8_t own = mask[(size_t)row * grid->width + column];
    for (int r = CS_MAX(row - thickness, 0); r <= CS_MIN(row + thickness, grid->height - 1); r++)
        for (int c = column - thickness; c <= column + thickness; c++)
            if ((grid->wraps || (c >= 0 && c < grid->width)) &&
                mask[(size_t)r * grid->width + cs_wrap(c, grid->width)] != own)
                return true;
    return false;
}

cs_picture cs_overlay_picture(const cs_grid *grid, const float *values, const uint8_t *mask,
                              const cs_coast *coast) {
    int height = grid->height, width = grid->width, thickness = 1 + width / 1000;
    cs_picture image = shaded_image(height, width);
    cs_shade_range range = cs_shade_range_of(values, (size_t)height * width);
    for (int row = 0; row < height; row++)
        for (int column = 0; column < width; column++)
            image.pixels[(size_t)(height - 1 - row) * width + column] =
                shade_of(values[(size_t)row * width + column], range);
    draw_coast(&image, grid, coast);
    for (int row = 0; row < height; row++) {
        for (int column = 0; column < width; column++) {
            int class_id = mask[(size_t)row * width + column];
            if (class_id > 0 && class_id < CS_MAX_CLASSES && on_outline(grid, mask, row, column, thickness))
                image.pixels[(size_t)(height - 1 - row) * width + column] = FIRST_CLASS + class_id;
        }
    }
    return image;
}
