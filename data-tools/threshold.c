#include "data-tools/threshold.h"

#include "core/base/memory.h"
#include "core/base/numeric.h"
#include "core/geo/lows.h"
#include "core/geo/regions.h"
#include "core/geo/sphere.h"

#include <stdlib.h>

// Distances in degrees: the rings in which wind is averaged, and the core that is set against its
// surroundings.
enum { WIND_RINGS = 6 };
static const double WIND_RING = 0.5, CORE = 2, SURROUNDINGS = 4;

static void mark_ridges(const cs_weather *weather, const cs_river_rule *rule, uint8_t *above) {
    const cs_grid *grid = weather->grid;
    const float most = (float)-rule->laplacian;
    const int width = grid->width;
    float *laplacian = cs_resize(NULL, width, sizeof *laplacian);
    for (int row = 0; row < grid->height; row++, above += width) {
        if (fabs(grid->lat[row]) < rule->latitude)
            continue;
        cs_laplacian_of_row(grid, weather->laplacian, weather->transport, row, laplacian);
#pragma omp simd
        for (int column = 0; column < width; column++)
            above[column] = laplacian[column] <= most;
    }
    free(laplacian);
}

static void mark_above(const cs_weather *weather, const cs_river_rule *rule, uint8_t *above) {
    const cs_grid *grid = weather->grid;
    for (size_t row = 0, i = 0; row < (size_t)grid->height; row++) {
        double weight = 1 - exp(-grid->lat[row] * grid->lat[row] / (2 * rule->taper * rule->taper));
        for (int column = 0; column < grid->width; column++, i++)
            above[i] = weather->transport ? weather->transport[i] > rule->ivt
                                          : weather->vapour[i] * weight > rule->tmq;
    }
}

static bool is_long(const cs_weather *weather, const cs_river_rule *rule, const cs_shape *shape) {
    return weather->transport
               ? shape->length_km > rule->ivt_length && shape->length_km > rule->ivt_aspect * shape->width_km
               : shape->length_km > rule->tmq_length && shape->width_km < rule->tmq_width;
}

int cs_label_rivers(const cs_weather *weather, const cs_river_rule *rule, uint8_t *labels) {
    const cs_grid *grid = weather->grid;
    const bool by_ridges = weather->transport && !rule->fixed_ivt;
    uint8_t *above = cs_alloc((size_t)grid->height * grid->width, 1);
    (by_ridges ? mark_ridges : mark_above)(weather, rule, above);
    cs_regions regions = cs_find_regions(above, grid->height, grid->width, grid->wraps);
    cs_shape *shapes = by_ridges ? NULL : cs_measure_regions(grid, &regions);
    double *areas = by_ridges ? cs_region_areas_km2(grid, &regions) : NULL;
    bool *kept = cs_alloc(regions.count, sizeof *kept);
    int rivers = 0;
    for (int32_t id = 0; id < regions.count; id++) {
        kept[id] = by_ridges ? areas[id] >= rule->area : is_long(weather, rule, &shapes[id]);
        rivers += kept[id];
    }
    for (const cs_pixel_run *run = regions.runs; run < regions.runs + regions.run_count; run++)
        if (kept[run->region])
            memset(labels + run->start, CS_RIVER, run->length);
    free(kept);
    free(areas);
    free(shapes);
    cs_regions_free(&regions);
    free(above);
    return rivers;
}

// The neighbourhood of a candidate's centre.
typedef struct {
    const cs_weather *weather;
    int row, column;
    int64_t centre;
    double spacing;
} candidate;

typedef struct {
    double sum, count;
} mean;

static void add(mean *total, const float *plane, int64_t pixel) {
    if (plane && !isnan(plane[pixel])) {
        total->sum += plane[pixel];
        total->count++;
    }
}

// NaN of nothing, which fails every threshold.
static double value_of(mean total) {
    return total.count > 0 ? total.sum / total.count : NAN;
}

typedef struct {
    mean spin[WIND_RINGS], vapour, warmth[2]; // in the core, and around it
} structure;

static void add_pixel(const candidate *low, int64_t pixel, double distance, structure *seen) {
    const cs_weather *weather = low->weather;
    const cs_grid *grid = weather->grid;
    double lat = grid->lat[low->row], north = grid->lat[pixel / grid->width] - lat;
    double east =
        remainder(grid->lon[pixel % grid->width] - grid->lon[low->column], 360) * cos(lat * CS_RADIANS);
    int ring = (int)(distance / fmax(WIND_RING, low->spacing / 2));
    if (pixel != low->centre && ring < WIND_RINGS) {
        float anticlockwise =
            (float)((weather->north_wind[pixel] * east - weather->east_wind[pixel] * north) /
                    hypot(east, north));
        add(&seen->spin[ring], &(float){lat < 0 ? -anticlockwise : anticlockwise}, 0);
    }
    if (distance <= CORE)
        add(&seen->vapour, weather->vapour, pixel);
    if (distance <= CORE || distance >= SURROUNDINGS)
        add(&seen->warmth[distance > CORE], weather->temperature, pixel);
}

// Visits the pixels within `radius` degrees: to fill `seen`, or else to mark them in `labels`.
static void visit_disc(const candidate *low, double radius, structure *seen, uint8_t *labels) {
    const cs_grid *grid = low->weather->grid;
    double shrink = cos(fmin(fabs(grid->lat[low->row]) + radius, 89) * CS_RADIANS);
    int rows = (int)fmin(radius / cs_grid_lat_spacing(grid) + 2, grid->height);
    int columns = (int)fmin(radius / shrink / cs_grid_lon_spacing(grid) + 2,
                            grid->wraps ? (grid->width - 1) / 2.0 : grid->width);
    for (int row = low->row - rows; row <= low->row + rows; row++) {
        for (int column = low->column - columns; column <= low->column + columns; column++) {
            int64_t pixel = cs_pixel_at(grid, row, column);
            double distance = pixel < 0 ? INFINITY : cs_degrees_between(grid, low->centre, pixel);
            if (distance <= radius && seen)
                add_pixel(low, pixel, distance, seen);
            else if (distance <= radius && labels)
                labels[pixel] = CS_CYCLONE;
        }
    }
}

static bool is_cyclone(const candidate *low, const cs_cyclone_rule *rule, double *wind) {
    structure seen = {0};
    visit_disc(low, fmax(SURROUNDINGS + CORE, 3 * low->spacing), &seen, NULL);
    *wind = 0;
    for (int ring = 0; ring < WIND_RINGS; ring++)
        *wind = fmax(*wind, value_of(seen.spin[ring]));
    return *wind >= rule->wind && (value_of(seen.vapour) >= rule->moist_core ||
                                   value_of(seen.warmth[0]) - value_of(seen.warmth[1]) >= rule->warm_core);
}

int cs_label_cyclones(const cs_weather *weather, const cs_cyclone_rule *rule, uint8_t *labels,
                      cs_cyclone *found, int capacity) {
    const cs_grid *grid = weather->grid;
    candidate low = {.weather = weather,
                     .spacing = fmax(cs_grid_lat_spacing(grid), cs_grid_lon_spacing(grid))};
    cs_low_finder finder = cs_low_finder_make(grid);
    int count = 0;
    for (low.row = 0; low.row < grid->height; low.row++) {
        for (low.column = 0; fabs(grid->lat[low.row]) <= rule->max_latitude && low.column < grid->width;
             low.column++) {
            low.centre = cs_pixel_at(grid, low.row, low.column);
            double wind;
            if (!cs_is_closed_low(&finder, weather->pressure, low.centre, rule->rise, rule->rise_distance) ||
                !is_cyclone(&low, rule, &wind))
                continue;
            visit_disc(&low, rule->radius, NULL, labels);
            if (count < capacity)
                found[count] = (cs_cyclone){grid->lat[low.row], grid->lon[low.column],
                                            weather->pressure[low.centre], wind};
            count++;
        }
    }
    cs_low_finder_free(&finder);
    return count;
}
