#include "core/geo/grid.h"

#include "core/base/memory.h"
#include "core/base/numeric.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static void *copy_of(const void *values, int count, size_t size) {
    void *copy = cs_alloc((size_t)count, size);
    return count ? memcpy(copy, values, count * size) : copy;
}

static bool place_rows(cs_grid *grid, cs_error *error) {
    const double *lat = grid->file_lat;
    bool rising = lat[grid->height - 1] >= lat[0];
    for (int i = 0; i < grid->height; i++) {
        if (!(fabs(lat[i]) <= 90.001))
            return cs_fail(error, "the latitude %g is not in degrees between -90 and 90", lat[i]);
        if (i > 0 && (rising ? lat[i] <= lat[i - 1] : lat[i] >= lat[i - 1]))
            return cs_fail(error, "the latitudes are not in order (%g follows %g)", lat[i], lat[i - 1]);
        grid->row_of[i] = rising ? i : grid->height - 1 - i;
        grid->lat[grid->row_of[i]] = lat[i];
    }
    return true;
}

// Takes out jumps of 360 degrees, as in 350 355 0 5.
static bool unwrap(const double *lon, int count, double *unwrapped, cs_error *error) {
    for (int j = 0; j < count; j++) {
        if (!(fabs(lon[j]) <= 720))
            return cs_fail(error, "the longitude %g is not in degrees", lon[j]);
        double jump = j ? lon[j] - unwrapped[j - 1] : 0;
        unwrapped[j] = fabs(jump) > 180 ? lon[j] - 360 * round(jump / 360) : lon[j];
        if (j > 0 && (unwrapped[j] - unwrapped[j - 1]) * (unwrapped[1] - unwrapped[0]) <= 0)
            return cs_fail(error, "the longitudes are not in order (%g follows %g)", lon[j], lon[j - 1]);
    }
    return true;
}

// In [0, 360), but a point that rounding has put just west of 0 stays there.
static double east_of_greenwich(double lon, double step) {
    return lon - 360 * floor((lon + 1e-3 * step) / 360);
}

static bool place_columns(cs_grid *grid, const double *lon, cs_error *error) {
    int count = grid->file_width;
    double span = fabs(lon[count - 1] - lon[0]), step = count > 1 ? span / (count - 1) : 0;
    bool repeats = count > 1 && fabs(span - 360) < 0.25 * step, rising = lon[count - 1] >= lon[0];
    if (span > 360 && !repeats)
        return cs_fail(error, "the longitudes span %g degrees, which is more than the globe", span);
    grid->wraps = repeats || fabs(span + step - 360) < 0.25 * step;
    grid->width = count - repeats;

    int first = rising ? 0 : count - 1; // the file's column that the network sees first
    if (grid->wraps) {
        first = 0;
        for (int j = 1; j < grid->width; j++)
            if (east_of_greenwich(lon[j], step) < east_of_greenwich(lon[first], step))
                first = j;
    }
    for (int j = count - 1; j >= 0; j--) {
        grid->column_of[j] = cs_wrap(rising ? j - first : first - j, grid->width);
        grid->lon[grid->column_of[j]] = grid->wraps ? east_of_greenwich(lon[j], step) : lon[j];
    }
    return true;
}

bool cs_grid_from_coordinates(cs_grid *grid, const double *lat, int height, const double *lon, int width,
                              cs_error *error) {
    *grid = (cs_grid){.height = height,
                      .file_width = width,
                      .lat = cs_alloc((size_t)height, sizeof(double)),
                      .lon = cs_alloc((size_t)width, sizeof(double)),
                      .file_lat = copy_of(lat, height, sizeof *lat),
                      .file_lon = copy_of(lon, width, sizeof *lon),
                      .row_of = cs_alloc((size_t)height, sizeof(int)),
                      .column_of = cs_alloc((size_t)width, sizeof(int))};
    double *unwrapped = cs_alloc((size_t)width, sizeof *unwrapped);
    bool ok = ((height > 0 && width > 0) || cs_fail(error, "the grid is empty")) && place_rows(grid, error) &&
              unwrap(lon, width, unwrapped, error) && place_columns(grid, unwrapped, error);
    free(unwrapped);
    if (!ok) {
        cs_error_set(error, error->status,
                     "%s; put the data on a latitude-longitude grid, for example with cdo remapbil",
                     error->message);
        cs_grid_free(grid);
    }
    return ok;
}

cs_grid cs_grid_global(int height, int width) {
    double *lat = cs_alloc((size_t)height, sizeof *lat), *lon = cs_alloc((size_t)width, sizeof *lon);
    for (int i = 0; i < height; i++)
        lat[i] = height > 1 ? -90 + 180.0 * i / (height - 1) : 0;
    for (int j = 0; j < width; j++)
        lon[j] = 360.0 * j / width;
    cs_grid grid;
    cs_grid_from_coordinates(&grid, lat, height, lon, width, &(cs_error){0});
    free(lat);
    free(lon);
    return grid;
}

cs_grid cs_grid_copy(const cs_grid *grid) {
    cs_grid copy = *grid;
    copy.lat = copy_of(grid->lat, grid->height, sizeof(double));
    copy.lon = copy_of(grid->lon, grid->width, sizeof(double));
    copy.file_lat = copy_of(grid->file_lat, grid->height, sizeof(double));
    copy.file_lon = copy_of(grid->file_lon, grid->file_width, sizeof(double));
    copy.row_of = copy_of(grid->row_of, grid->height, sizeof(int));
    copy.column_of = copy_of(grid->column_of, grid->file_width, sizeof(int));
    return copy;
}

void cs_grid_free(cs_grid *grid) {
    free(grid->lat);
    free(grid->lon);
    free(grid->file_lat);
    free(grid->file_lon);
    free(grid->row_of);
    free(grid->column_of);
    *grid = (cs_grid){0};
}

double cs_grid_lat_spacing(const cs_grid *grid) {
    return grid->height > 1 ? (grid->lat[grid->height - 1] - grid->lat[0]) / (grid->height - 1) : 0;
}

double cs_grid_lon_spacing(const cs_grid *grid) {
    return grid->width > 1 ? (grid->lon[grid->width - 1] - grid->lon[0]) / (grid->width - 1) : 0;
}

static bool same_angles(const double *a, const double *b, int count, double tolerance) {
    for (int i = 0; i < count; i++)
        if (fabs(remainder(a[i] - b[i], 360)) > tolerance)
            return false;
    return true;
}

bool cs_grid_equal(const cs_grid *a, const cs_grid *b) {
    return a->height == b->height && a->width == b->width &&
           same_angles(a->lat, b->lat, a->height, 0.01 * cs_grid_lat_spacing(a)) &&
           same_angles(a->lon, b->lon, a->width, 0.01 * cs_grid_lon_spacing(a));
}

void cs_grid_to_file_order(const cs_grid *grid, const void *plane, int size, void *file_plane) {
    // How many columns from each on follow each other in both orders.
    int *in_order = cs_alloc(grid->file_width, sizeof *in_order);
    for (int j = grid->file_width - 1; j >= 0; j--) {
        bool goes_on = j + 1 < grid->file_width && grid->column_of[j + 1] == grid->column_of[j] + 1;
        in_order[j] = 1 + (goes_on ? in_order[j + 1] : 0);
    }
    char *to = file_plane;
    for (int i = 0; i < grid->height; i++) {
        const char *row = (const char *)plane + (size_t)grid->row_of[i] * grid->width * size;
        for (int j = 0; j < grid->file_width; j += in_order[j])
            memcpy(to + (size_t)j * size, row + (size_t)grid->column_of[j] * size,
                   (size_t)in_order[j] * size);
        to += (size_t)grid->file_width * size;
    }
    free(in_order);
}
