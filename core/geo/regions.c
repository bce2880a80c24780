#include "core/geo/regions.h"

#include "core/base/memory.h"
#include "core/base/numeric.h"
#include "core/geo/sphere.h"

#include <stdlib.h>

// Until the regions are numbered, a run's `region` is an earlier run of the same region, or itself.
static int32_t first_run_of(cs_pixel_run *runs, int32_t run) {
    while (runs[run].region != run)
        run = runs[run].region = runs[runs[run].region].region;
    return run;
}

static void join_if_alike(const uint8_t *mask, cs_pixel_run *runs, int32_t a, int32_t b) {
    if (mask[runs[a].start] != mask[runs[b].start])
        return;
    a = first_run_of(runs, a);
    b = first_run_of(runs, b);
    runs[CS_MAX(a, b)].region = CS_MIN(a, b);
}

// The runs of one row.
typedef struct {
    int32_t first, end;
} row_runs;

static void join_rows(const uint8_t *mask, cs_pixel_run *runs, int width, row_runs below, row_runs row) {
    for (int32_t run = row.first; run < row.end; run++) {
        const int32_t start = runs[run].start - width, end = start + runs[run].length;
        while (below.first < below.end && runs[below.first].start + runs[below.first].length < start)
            below.first++;
        for (int32_t other = below.first; other < below.end && runs[other].start <= end; other++)
            join_if_alike(mask, runs, run, other);
    }
}

static void join_at_seam(const uint8_t *mask, cs_pixel_run *runs, int width, row_runs west, row_runs east) {
    if (west.first == west.end || east.first == east.end)
        return;
    const cs_pixel_run *last = &runs[east.end - 1];
    if (runs[west.first].start % width == 0 && (last->start + last->length) % width == 0)
        join_if_alike(mask, runs, west.first, east.end - 1);
}

static void number_regions(const uint8_t *mask, cs_regions *regions) {
    cs_pixel_run *runs = regions->runs;
    int32_t next[UINT8_MAX + 1] = {0};
    for (int32_t run = 0; run < regions->run_count; run++)
        next[mask[runs[run].start]] += runs[run].region == run;
    for (int value = 0; value <= UINT8_MAX; value++) {
        int32_t count = next[value];
        next[value] = regions->count;
        regions->count += count;
    }
    regions->values = cs_alloc(regions->count, 1);
    for (int32_t run = 0; run < regions->run_count; run++) {
        const uint8_t value = mask[runs[run].start];
        runs[run].region = runs[run].region == run ? next[value]++ : runs[runs[run].region].region;
        regions->values[runs[run].region] = value;
    }
}

cs_regions cs_find_regions(const uint8_t *mask, int height, int width, bool wraps) {
    size_t room = width;
    cs_pixel_run *runs = cs_resize(NULL, room, sizeof *runs);
    row_runs row = {0};
    for (int i = 0; i < height; i++) {
        const row_runs below = row;
        row.first = row.end;
        if (row.end + (size_t)width > room)
            runs = cs_resize(runs, room *= 2, sizeof *runs);
        for (int32_t start = i * width, end = start + width, length; start < end; start += length) {
            length = cs_run_length(mask + start, end - start);
            if (mask[start] == 0 || mask[start] == UINT8_MAX)
                continue;
            runs[row.end] = (cs_pixel_run){start, length, row.end};
            row.end++;
        }
        join_rows(mask, runs, width, below, row);
        if (wraps) {
            join_at_seam(mask, runs, width, row, row);
            join_at_seam(mask, runs, width, row, below);
            join_at_seam(mask, runs, width, below, row);
        }
    }
    cs_regions regions = {.run_count = row.end, .runs = runs};
    number_regions(mask, &regions);
    return regions;
}

void cs_regions_free(cs_regions *regions) {
    free(regions->values);
    free(regions->runs);
    *regions = (cs_regions){0};
}

typedef struct {
    double cosine, sine;
} angle;

// The grid's angles, worked out once and not for every pixel.
typedef struct {
    const cs_grid *grid;
    angle *lat, *lon;
} angle_tables;

static angle *angles_of(const double *degrees, int count) {
    angle *angles = cs_resize(NULL, count, sizeof *angles);
    for (int i = 0; i < count; i++)
        angles[i] = (angle){cos(degrees[i] * CS_RADIANS), sin(degrees[i] * CS_RADIANS)};
    return angles;
}

static cs_point point_at(angle lat, angle lon) {
    return (cs_point){lat.cosine * lon.cosine, lat.cosine * lon.sine, lat.sine};
}

static bool faces(angle lon, cs_point point) {
    return lon.cosine * point.x + lon.sine * point.y > 0;
}

// Moves each region's point to its pixel that is furthest from it, and sets `length_km` to that distance.
static void move_to_far_ends(const angle_tables *tables, const cs_regions *regions, cs_point *points,
                             cs_shape *shapes) {
    cs_point *ends = cs_alloc(regions->count, sizeof *ends);
    double *longest = cs_alloc(regions->count, sizeof *longest);
    for (const cs_pixel_run *run = regions->runs; run < regions->runs + regions->run_count; run++) {
        const int row = run->start / tables->grid->width, first = run->start % tables->grid->width;
        const int last = first + run->length - 1;
        // Along a row the distance peaks only on the far side of the globe, so elsewhere the ends suffice.
        const bool is_near = 2 * run->length < tables->grid->width &&
                             faces(tables->lon[first], points[run->region]) &&
                             faces(tables->lon[last], points[run->region]);
        for (int column = first; column <= last; column += is_near ? CS_MAX(last - first, 1) : 1) {
            cs_point here = point_at(tables->lat[row], tables->lon[column]);
            double distance = cs_chord(here, points[run->region]);
            if (distance >= longest[run->region]) {
                longest[run->region] = distance;
                ends[run->region] = here;
            }
        }
    }
    for (int32_t region = 0; region < regions->count; region++) {
        points[region] = ends[region];
        shapes[region].length_km = cs_arc_km(longest[region]);
    }
    free(ends);
    free(longest);
}

// Sets the pixels, the areas and the centroids, which it also leaves in `points`.
static void weigh(const angle_tables *tables, const cs_regions *regions, cs_point *points, cs_shape *shapes) {
    for (const cs_pixel_run *run = regions->runs; run < regions->runs + regions->run_count; run++) {
        const int row = run->start / tables->grid->width, first = run->start % tables->grid->width;
        const double area = cs_cell_area_km2(tables->grid, row), weight = area > 0 ? area : 1;
        cs_point sum = points[run->region];
        for (int column = first; column < first + run->length; column++) {
            cs_point here = point_at(tables->lat[row], tables->lon[column]);
            sum = (cs_point){sum.x + weight * here.x, sum.y + weight * here.y, sum.z + weight * here.z};
            shapes[run->region].area_km2 += area;
        }
        points[run->region] = sum;
        shapes[run->region].pixels += run->length;
    }
    for (int32_t region = 0; region < regions->count; region++) {
        shapes[region].lat = cs_point_lat(points[region]);
        shapes[region].lon = cs_point_lon(points[region]);
        points[region] = cs_point_at(shapes[region].lat, shapes[region].lon);
    }
}

double *cs_region_areas_km2(const cs_grid *grid, const cs_regions *regions) {
    double *areas = cs_alloc(regions->count, sizeof *areas), cell = 0;
    for (int64_t i = 0, row = -1; i < regions->run_count; i++) {
        const cs_pixel_run run = regions->runs[i];
        if (run.start >= (row + 1) * grid->width)
            cell = cs_cell_area_km2(grid, (int)(row = run.start / grid->width));
        areas[run.region] += cell * run.length;
    }
    return areas;
}

cs_shape *cs_measure_regions(const cs_grid *grid, const cs_regions *regions) {
    cs_shape *shapes = cs_alloc(regions->count, sizeof *shapes);
    cs_point *points = cs_alloc(regions->count, sizeof *points);
    const angle_tables tables = {grid, angles_of(grid->lat, grid->height), angles_of(grid->lon, grid->width)};
    weigh(&tables, regions, points, shapes);
    move_to_far_ends(&tables, regions, points, shapes);
    move_to_far_ends(&tables, regions, points, shapes);
    for (cs_shape *shape = shapes; shape < shapes + regions->count; shape++) {
        // A few pixels are no shorter than a square of their area.
        shape->length_km = fmax(shape->length_km, sqrt(shape->area_km2));
        shape->width_km = shape->length_km > 0 ? shape->area_km2 / shape->length_km : 0;
    }
    free(tables.lat);
    free(tables.lon);
    free(points);
    return shapes;
}
