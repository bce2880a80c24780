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

// Latitudes may stretch, as Gaussian ones do, but a step so many times its neighbour is a gap.
static const double GAP = 4;

static bool check_for_gaps(const double *lat, int count, cs_error *error) {
    for (int i = 1; i + 1 < count; i++) {
        double before = lat[i] - lat[i - 1], after = lat[i + 1] - lat[i];
        int wide = after > before ? i : i - 1;
        if (fmax(before, after) > GAP * fmin(before, after))
            return cs_fail(error, "the latitudes have a gap, from %g to %g", lat[wide], lat[wide + 1]);
    }
    return true;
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
    return check_for_gaps(grid->lat, grid->height, error);
}

static bool same_step(double a, double b) {
    return fabs(a - b) < 0.5 * fabs(b);
}

// A region across the seam that was sorted, as in 0 .. 20, 260 .. 359, begins after its gap. Others begin at
// 0.
static int find_edge(const double *lon, int count) {
    double across = remainder(lon[0] - lon[count - 1], 360);
    int edge = 0, gaps = 0;
    for (int j = 1; j < count; j++) {
        if (!same_step(remainder(lon[j] - lon[j - 1], 360), across)) {
            edge = j;
            gaps++;
        }
    }
    return gaps == 1 && count > 2 ? edge : 0;
}

// Starts at `edge`, and takes out jumps of 360 degrees, as in 350 355 0 5.
static bool unwrap(const double *lon, int count, int edge, double *unwrapped, cs_error *error) {
    for (int j = 0; j < count; j++) {
        double own = lon[(edge + j) % count], jump = j ? own - unwrapped[j - 1] : 0;
        if (!(fabs(own) <= 720))
            return cs_fail(error, "the longitude %g is not in degrees", own);
        unwrapped[j] = fabs(jump) > 180 ? own - 360 * round(jump / 360) : own;
        if (j > 0 && (unwrapped[j] - unwrapped[j - 1]) * (unwrapped[1] - unwrapped[0]) <= 0)
            return cs_fail(error, "the longitudes are not in order (%g follows %g)", own,
                           lon[(edge + j - 1) % count]);
    }
    return true;
}

// Areas, distances and the network all take the columns to be equally wide. Rounded coordinates pass.
static bool check_evenness(const double *lon, int count, cs_error *error) {
    double step = (lon[count - 1] - lon[0]) / CS_MAX(count - 1, 1), least = INFINITY, most = 0;
    bool even = true;
    for (int j = 1; j < count; j++) {
        even &= fabs(lon[j] - lon[0] - j * step) < 0.25 * fabs(step);
        least = fmin(least, fabs(lon[j] - lon[j - 1]));
        most = fmax(most, fabs(lon[j] - lon[j - 1]));
    }
    return even || cs_fail(error, "the longitudes are unevenly spaced, by %g to %g degrees", least, most);
}

// In [0, 360), but a point that rounding has put just west of 0 stays there.
static double east_of_greenwich(double lon, double step) {
    return lon - 360 * floor((lon + 1e-3 * step) / 360);
}

// `lon` starts at the file's column `edge`.
static bool place_columns(cs_grid *grid, const double *lon, int edge, cs_error *error) {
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
        int column = grid->column_of[(edge + j) % count] =
            cs_wrap(rising ? j - first : first - j, grid->width);
        grid->lon[column] = grid->wraps ? east_of_greenwich(lon[j], step) : lon[j];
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
    int edge = width > 0 ? find_edge(lon, width) : 0;
    bool ok = ((height > 0 && width > 0) || cs_fail(error, "the grid is empty")) && place_rows(grid, error) &&
              unwrap(lon, width, edge, unwrapped, error) && check_evenness(unwrapped, width, error) &&
              place_columns(grid, unwrapped, edge, error);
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

int cs_nearest_row(const cs_grid *grid, double lat) {
    int low = 0, high = grid->height - 1;
    // A global grid may stop short of the poles by a whole step.
    const double spacing = cs_grid_lat_spacing(grid), edge = grid->lat[lat < grid->lat[0] ? low : high];
    if ((lat < grid->lat[low] || lat > grid->lat[high]) && fabs(lat - edge) > spacing / 2 &&
        fabs(edge) + 1.5 * spacing < 90)
        return -1;
    while (low < high) {
        const int middle = (low + high) / 2;
        if (lat > (grid->lat[middle] + grid->lat[middle + 1]) / 2)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

int cs_nearest_column(const cs_grid *grid, double lon) {
    const double spacing = cs_grid_lon_spacing(grid), east = lon - grid->lon[0] + spacing / 2;
    const double column = spacing > 0 ? floor((east - 360 * floor(east / 360)) / spacing) : 0;
    return column < grid->width ? (int)column : grid->wraps ? 0 : -1;
}
