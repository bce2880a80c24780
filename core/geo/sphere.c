#include "core/geo/sphere.h"

#include "core/base/memory.h"
#include "core/base/numeric.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    double x, y, z;
} vector;

static vector unit_vector(double lat, double lon) {
    double radius = cos(lat * CS_RADIANS);
    return (vector){radius * cos(lon * CS_RADIANS), radius * sin(lon * CS_RADIANS), sin(lat * CS_RADIANS)};
}

static double chord(vector a, vector b) {
    return sqrt((a.x - b.x) * (a.x - b.x) + (a.y - b.y) * (a.y - b.y) + (a.z - b.z) * (a.z - b.z));
}

static double arc_km(double chord_length) {
    return 2 * CS_EARTH_RADIUS_KM * asin(fmin(chord_length / 2, 1));
}

double cs_distance_km(double lat_a, double lon_a, double lat_b, double lon_b) {
    return arc_km(chord(unit_vector(lat_a, lon_a), unit_vector(lat_b, lon_b)));
}

double cs_cell_area_km2(const cs_grid *grid, int row) {
    const double *lat = grid->lat;
    int last = grid->height - 1;
    double south = lat[row], north = lat[row];
    if (last > 0) {
        south -= (row > 0 ? lat[row] - lat[row - 1] : lat[1] - lat[0]) / 2;
        north += (row < last ? lat[row + 1] - lat[row] : lat[last] - lat[last - 1]) / 2;
    }
    double band = sin(fmin(north, 90) * CS_RADIANS) - sin(fmax(south, -90) * CS_RADIANS);
    return CS_EARTH_RADIUS_KM * CS_EARTH_RADIUS_KM * band * cs_grid_lon_spacing(grid) * CS_RADIANS;
}

int32_t cs_label_regions(const uint8_t *mask, uint8_t value, int height, int width, bool wraps,
                         int32_t *ids) {
    int64_t pixels = (int64_t)height * width, members = 0;
    for (int64_t pixel = 0; pixel < pixels; pixel++)
        members += mask[pixel] == value;
    memset(ids, 0, pixels * sizeof *ids);
    int64_t *pending = cs_alloc((size_t)members + 1, sizeof *pending);
    int32_t count = 0;
    for (int64_t seed = 0; seed < pixels; seed++) {
        if (mask[seed] != value || ids[seed])
            continue;
        ids[seed] = ++count;
        pending[0] = seed;
        for (int64_t waiting = 1; waiting > 0;) {
            int64_t pixel = pending[--waiting];
            int row = (int)(pixel / width), column = (int)(pixel % width);
            for (int i = CS_MAX(row - 1, 0); i <= CS_MIN(row + 1, height - 1); i++) {
                for (int j = column - 1; j <= column + 1; j++) {
                    int64_t next = (int64_t)i * width + cs_wrap(j, width);
                    if ((wraps || (j >= 0 && j < width)) && mask[next] == value && !ids[next]) {
                        ids[next] = count;
                        pending[waiting++] = next;
                    }
                }
            }
        }
    }
    free(pending);
    return count;
}

// Moves each region's point to its pixel that is furthest from it, and sets `length_km` to that distance.
static void move_to_far_ends(const cs_grid *grid, const int32_t *ids, int32_t count, vector *points,
                             cs_shape *shapes) {
    vector *ends = cs_alloc((size_t)count, sizeof *ends);
    double *longest = cs_alloc((size_t)count, sizeof *longest);
    for (int i = 0; i < grid->height; i++) {
        for (int j = 0; j < grid->width; j++) {
            int32_t region = *ids++ - 1;
            if (region < 0)
                continue;
            vector here = unit_vector(grid->lat[i], grid->lon[j]);
            double distance = chord(here, points[region]);
            if (distance >= longest[region]) {
                longest[region] = distance;
                ends[region] = here;
            }
        }
    }
    for (int32_t region = 0; region < count; region++) {
        points[region] = ends[region];
        shapes[region].length_km = arc_km(longest[region]);
    }
    free(ends);
    free(longest);
}

void cs_measure_regions(const cs_grid *grid, const int32_t *ids, int32_t count, cs_shape *shapes) {
    if (count == 0)
        return;
    memset(shapes, 0, count * sizeof *shapes);
    vector *points = cs_alloc((size_t)count, sizeof *points);
    for (int i = 0; i < grid->height; i++) {
        double area = cs_cell_area_km2(grid, i), weight = area > 0 ? area : 1;
        for (int j = 0; j < grid->width; j++) {
            int32_t region = ids[(int64_t)i * grid->width + j] - 1;
            if (region < 0)
                continue;
            vector here = unit_vector(grid->lat[i], grid->lon[j]), *sum = &points[region];
            *sum = (vector){sum->x + weight * here.x, sum->y + weight * here.y, sum->z + weight * here.z};
            shapes[region].pixels++;
            shapes[region].area_km2 += area;
        }
    }
    for (int32_t region = 0; region < count; region++) {
        vector sum = points[region];
        shapes[region].lat = atan2(sum.z, hypot(sum.x, sum.y)) / CS_RADIANS;
        shapes[region].lon = fmod(atan2(sum.y, sum.x) / CS_RADIANS + 360, 360);
        points[region] = unit_vector(shapes[region].lat, shapes[region].lon);
    }
    move_to_far_ends(grid, ids, count, points, shapes);
    move_to_far_ends(grid, ids, count, points, shapes);
    for (cs_shape *shape = shapes; shape < shapes + count; shape++) {
        // A few pixels are no shorter than a square of their area.
        shape->length_km = fmax(shape->length_km, sqrt(shape->area_km2));
        shape->width_km = shape->length_km > 0 ? shape->area_km2 / shape->length_km : 0;
    }
    free(points);
}
