#include "io/output/shading.h"

#include "core/base/memory.h"
#include "core/base/numeric.h"
#include "core/networks/network.h"
#include "io/output/chart.h"
#include "io/output/classes.h"

#include <math.h>
#include <stdlib.h>

// The last entries of the fields' palette, and of the outlines'.
enum { MISSING = CS_SHADES, RIM = CS_MAX_CLASSES };

cs_shade_range cs_shade_range_of(const float *values, size_t count) {
    double low = INFINITY, high = -INFINITY;
    for (size_t i = 0; i < count; i++) {
        if (isfinite(values[i])) {
            low = CS_MIN(low, values[i]);
            high = CS_MAX(high, values[i]);
        }
    }
    if (low > high)
        return (cs_shade_range){0, 1, false};
    if (low == high)
        return (cs_shade_range){low, low + fmax(1, fabs(low)), false};
    double step = cs_round_step((high - low) / 12);
    return (cs_shade_range){floor(low / step) * step + 0.0, ceil(high / step) * step, false};
}

cs_shade_range cs_diverging_range_of(const float *values, size_t count) {
    float largest = 0;
    for (size_t i = 0; i < count; i++)
        largest = fmaxf(largest, fabsf(values[i]));
    const double high = cs_shade_range_of((float[]){0, largest}, 2).high;
    return (cs_shade_range){-high, high, true};
}

cs_colour cs_shade_colour(cs_shade_range range, int shade) {
    enum { WHITE = 5 };
    static const double STOPS[][3] = {{102, 45, 5},    {166, 82, 16},   {217, 133, 48},  {240, 186, 120},
                                      {250, 226, 195}, {255, 255, 255}, {214, 233, 240}, {150, 202, 224},
                                      {84, 156, 204},  {43, 101, 170},  {20, 48, 106}};
    const int first = range.diverging ? 0 : WHITE;
    double place = first + (double)shade / (CS_SHADES - 1) * (CS_COUNT(STOPS) - 1 - first);
    // 0 lies between two shades.
    place = range.diverging && abs(2 * shade + 1 - CS_SHADES) == 1 ? WHITE : place;
    int stop = CS_MIN((int)place, CS_COUNT(STOPS) - 2);
    uint8_t parts[3];
    for (int part = 0; part < 3; part++)
        parts[part] =
            lround(STOPS[stop][part] + (place - stop) * (STOPS[stop + 1][part] - STOPS[stop][part]));
    return (cs_colour){parts[0], parts[1], parts[2]};
}

cs_colour cs_colour_of_class(int class_id) {
    return cs_colour_of_number(strtoul(cs_class_colour(class_id) + 1, NULL, 16));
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

void cs_grid_even_points(const cs_grid *grid, int height, int width, int **rows, int **columns) {
    cs_extent extent = cs_grid_extent(grid);
    *rows = cs_alloc(height, sizeof **rows);
    *columns = cs_alloc(width, sizeof **columns);
    for (int y = 0; y < height; y++) {
        const double lat = extent.north - (y + 0.5) / height * (extent.north - extent.south);
        (*rows)[y] = cs_nearest_row(grid, fmin(fmax(lat, grid->lat[0]), grid->lat[grid->height - 1]));
    }
    for (int x = 0; x < width; x++)
        (*columns)[x] = (int)((x + 0.5) / width * grid->width);
}

static void sample_evenly(const cs_grid *grid, const uint8_t *plane, cs_picture *image) {
    int *rows, *columns;
    cs_grid_even_points(grid, image->height, image->width, &rows, &columns);
    for (int y = 0; y < image->height; y++)
        for (int x = 0; x < image->width; x++)
            image->pixels[(size_t)y * image->width + x] = plane[(size_t)rows[y] * grid->width + columns[x]];
    free(rows);
    free(columns);
}

static cs_picture shaded_image(cs_shade_range range, int height, int width) {
    cs_picture image = cs_picture_make(height, width);
    for (int shade = 0; shade < CS_SHADES; shade++)
        image.palette[shade] = cs_shade_colour(range, shade);
    image.palette[MISSING] = CS_MISSING_COLOUR;
    image.colours = MISSING + 1;
    return image;
}

static uint8_t shade_of(float value, cs_shade_range range) {
    if (!isfinite(value))
        return MISSING;
    return (uint8_t)fmin(fmax((value - range.low) / (range.high - range.low) * CS_SHADES, 0), CS_SHADES - 1);
}

cs_picture cs_shade_field(const cs_grid *grid, const float *values, cs_shade_range range, int height,
                          int width) {
    cs_picture image = shaded_image(range, height, width);
    const size_t points = (size_t)grid->height * grid->width;
    uint8_t *shades = cs_resize(NULL, points, 1);
    for (size_t i = 0; i < points; i++)
        shades[i] = shade_of(values[i], range);
    sample_evenly(grid, shades, &image);
    free(shades);
    return image;
}

typedef struct {
    cs_picture classes, outlines;
    bool wraps;
    int thickness;
} outlining;

// -1 beyond the picture's edge.
static int64_t place_of(const outlining *self, int y, int x) {
    const int width = self->classes.width;
    if (y < 0 || y >= self->classes.height || (!self->wraps && (x < 0 || x >= width)))
        return -1;
    return (int64_t)y * width + (x >= 0 && x < width ? x : cs_wrap(x, width));
}

static bool is_storm(uint8_t class_id) {
    return class_id > 0 && class_id < CS_MAX_CLASSES;
}

static bool on_boundary(const outlining *self, int y, int x, uint8_t own) {
    const int64_t around[] = {place_of(self, y - 1, x), place_of(self, y + 1, x), place_of(self, y, x - 1),
                              place_of(self, y, x + 1)};
    for (int i = 0; i < CS_COUNT(around); i++)
        if (around[i] < 0 || self->classes.pixels[around[i]] != own)
            return true;
    return false;
}

static void stamp(outlining *self, int y, int x, uint8_t own) {
    const int reach = CS_MAX(self->thickness - 1, 1), rim = CS_MAX(self->thickness / 2, 1);
    for (int down = -reach; down <= reach; down++) {
        for (int right = -reach; right <= reach; right++) {
            const int64_t place = place_of(self, y + down, x + right);
            if (place >= 0 && self->classes.pixels[place] == own)
                self->outlines.pixels[place] = own;
            else if (place >= 0 && !is_storm(self->classes.pixels[place]) && abs(down) <= rim &&
                     abs(right) <= rim)
                self->outlines.pixels[place] = RIM;
        }
    }
}

cs_picture cs_outline_classes(const cs_grid *grid, const uint8_t *mask, int height, int width,
                              int thickness) {
    outlining self = {cs_picture_make(height, width), cs_picture_make(height, width), grid->wraps, thickness};
    for (int class_id = 1; class_id < CS_MAX_CLASSES; class_id++)
        self.outlines.palette[class_id] = cs_colour_of_class(class_id);
    self.outlines.palette[RIM] = (cs_colour){255, 255, 255};
    self.outlines.colours = RIM + 1;
    sample_evenly(grid, mask, &self.classes);
    for (int y = 0; y < height; y++) {
        for (int x = 0; x < width; x++) {
            const uint8_t own = self.classes.pixels[(size_t)y * width + x];
            if (is_storm(own) && on_boundary(&self, y, x, own))
                stamp(&self, y, x, own);
        }
    }
    cs_picture_free(&self.classes);
    return self.outlines;
}
