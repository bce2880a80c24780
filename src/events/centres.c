#include "src/events/centres.h"

#include "core/base/memory.h"
#include "src/events/depth.h"

#include <stdlib.h>

// The closed contour of TempestExtremes' cyclone rule.
static const double RISE_PA = 200, RISE_DEGREES = 5.5;
// Nearer lows are eddies of one storm, or come from reducing pressure under mountains.
static const double LEAST_APART_KM = 400;
// Two lobes are two storms if the neck between them lacks this share of the narrower one's width. A disc's
// length is 1.27 times its mean width, and that of two with such a neck is over 1.8 times.
static const double NECK = 0.2, LEAST_ASPECT = 1.6, LONGEST_LOBE_DEGREES = 30;
// A round lobe has at most this many times the area of the largest disc inside it.
static const double MOST_DISCS = 2;
enum { MOST_CENTRES = 16 };

typedef struct {
    const cs_pixel_run *runs;
    int64_t run_count;
    int count;
    int32_t centres[MOST_CENTRES]; // pixels, the deepest first
} search;

static void add_centre(search *found, const float *field, int32_t pixel) {
    int place = found->count;
    for (; place > 0 && field[pixel] < field[found->centres[place - 1]]; place--)
        if (place < MOST_CENTRES)
            found->centres[place] = found->centres[place - 1];
    if (place < MOST_CENTRES)
        found->centres[place] = pixel;
    found->count = CS_MIN(found->count + 1, MOST_CENTRES);
}

static void keep_those_apart(const cs_grid *grid, search *found) {
    int kept = 0;
    for (int i = 0; i < found->count; i++) {
        bool apart = true;
        for (int deeper = 0; apart && deeper < kept; deeper++)
            apart = cs_degrees_between(grid, found->centres[i], found->centres[deeper]) * CS_KM_PER_DEGREE >=
                    LEAST_APART_KM;
        if (apart)
            found->centres[kept++] = found->centres[i];
    }
    found->count = kept;
}

static void find_lows(cs_centre_finder *finder, search *found, const float *pressure) {
    int32_t lowest = CS_NO_LOW;
    for (const cs_pixel_run *run = found->runs; run < found->runs + found->run_count; run++) {
        for (int32_t i = run->start; i < run->start + run->length; i++) {
            if (lowest == CS_NO_LOW ? !isnan(pressure[i]) : pressure[i] < pressure[lowest])
                lowest = i;
            if (cs_is_closed_low(&finder->lows, pressure, i, RISE_PA, RISE_DEGREES))
                add_centre(found, pressure, i);
        }
    }
    if (!found->count && lowest != CS_NO_LOW)
        add_centre(found, pressure, lowest);
    keep_those_apart(finder->grid, found);
}

// A lobe stays with its neighbour if it is ragged, or the thresholds would drop it as a patch of its own.
static void keep_storm_like_lobes(const cs_centre_finder *finder, search *found, const float *depth) {
    const cs_grid *grid = finder->grid;
    cs_point seeds[MOST_CENTRES];
    double areas[MOST_CENTRES] = {0};
    int64_t sizes[MOST_CENTRES] = {0};
    for (int i = 0; i < found->count; i++)
        seeds[i] = cs_point_of_pixel(grid, found->centres[i]);
    for (const cs_pixel_run *run = found->runs; run < found->runs + found->run_count; run++) {
        const double area = cs_cell_area_km2(grid, run->start / grid->width);
        for (int32_t i = run->start; i < run->start + run->length; i++) {
            const int nearest = cs_nearest_of(seeds, found->count, cs_point_of_pixel(grid, i));
            areas[nearest] += area;
            sizes[nearest]++;
        }
    }
    int kept = 0;
    for (int i = 0; i < found->count; i++)
        if (sizes[i] >= finder->settings->min_pixels &&
            areas[i] >= cs_least_area_km2(finder->settings, CS_CYCLONE_CLASS) &&
            areas[i] <= MOST_DISCS * M_PI * pow(depth[found->centres[i]], 2))
            found->centres[kept++] = found->centres[i];
    found->count = kept;
}

static void find_lobes(cs_centre_finder *finder, search *found) {
    const cs_grid *grid = finder->grid;
    const size_t pixels = (size_t)grid->height * grid->width;
    if (!finder->scratch)
        finder->scratch = cs_alloc(2 * pixels, sizeof *finder->scratch);
    float *depth = finder->scratch;
    const double roughness_km = cs_grid_lat_spacing(grid) * CS_KM_PER_DEGREE / 2;
    cs_sink_patch(grid, found->runs, found->run_count, depth, depth + pixels);
    for (const cs_pixel_run *run = found->runs; run < found->runs + found->run_count; run++)
        for (int32_t i = run->start; i < run->start + run->length; i++)
            if (cs_is_closed_low(&finder->lows, depth, i, fmin(roughness_km - NECK * depth[i], -depth[i]),
                                 LONGEST_LOBE_DEGREES))
                add_centre(found, depth, i);
    keep_those_apart(grid, found);
    if (found->count > 1)
        keep_storm_like_lobes(finder, found, depth);
    for (const cs_pixel_run *run = found->runs; run < found->runs + found->run_count; run++)
        memset(depth + run->start, 0, run->length * sizeof *depth);
}

// Sets the cyclones' centres and radii, and returns their shapes by patch, which the caller frees.
static cs_shape *measure(const cs_grid *grid, cs_patches *patches, cs_regions *cyclones) {
    int32_t *numbers = cs_alloc(patches->patch_count, sizeof *numbers);
    for (int32_t i = 0; i < patches->patch_count; i++)
        numbers[i] = patches->patches[i].class_id == CS_CYCLONE_CLASS ? i + 1 : 0;
    *cyclones = cs_patches_regions(patches, numbers, patches->patch_count);
    cs_shape *shapes = cs_measure_regions(grid, cyclones);
    for (int32_t i = 0; i < patches->patch_count; i++) {
        cs_patch *patch = &patches->patches[i];
        patch->centroid = cs_point_at(shapes[i].lat, shapes[i].lon);
        patch->centre = patch->low == CS_NO_LOW ? patch->centroid : cs_point_of_pixel(grid, patch->low);
        patch->radius_km = shapes[i].length_km / 2;
    }
    free(numbers);
    return shapes;
}

static int compare_by_region(const void *left, const void *right) {
    const cs_pixel_run *a = left, *b = right;
    return a->region != b->region ? a->region - b->region : a->start - b->start;
}

cs_patches *cs_find_centres(cs_centre_finder *finder, cs_patches *patches, const float *pressure) {
    const cs_grid *grid = finder->grid;
    if (!finder->lows.grid)
        finder->lows = cs_low_finder_make(grid);
    cs_regions cyclones;
    cs_shape *shapes = measure(grid, patches, &cyclones);
    qsort(cyclones.runs, cyclones.run_count, sizeof *cyclones.runs, compare_by_region);
    cs_patch *guests = NULL;
    int guest_count = 0;
    for (int64_t first = 0, end = 0; first < cyclones.run_count; first = end) {
        const int32_t index = cyclones.runs[first].region;
        while (end < cyclones.run_count && cyclones.runs[end].region == index)
            end++;
        search found = {cyclones.runs + first, .run_count = end - first};
        if (pressure)
            find_lows(finder, &found, pressure);
        else if (shapes[index].length_km > fmax(LEAST_ASPECT * shapes[index].width_km, LEAST_APART_KM))
            find_lobes(finder, &found);
        cs_patch *patch = &patches->patches[index];
        for (int i = found.count - 1; i >= 0; i--) {
            patch->seed = cs_point_of_pixel(grid, found.centres[i]);
            patch->low = pressure ? found.centres[i] : CS_NO_LOW;
            patch->centre = pressure ? patch->seed : patch->centre;
            if (i == 0)
                break;
            guests = cs_grow(guests, guest_count, sizeof *guests);
            guests[guest_count] = *patch;
            guests[guest_count++].host = index;
        }
    }
    free(shapes);
    cs_regions_free(&cyclones);
    if (guest_count) {
        patches = cs_patches_divide(cs_patches_add(patches, guests, guest_count), grid);
        free(measure(grid, patches, &cyclones));
        cs_regions_free(&cyclones);
    }
    free(guests);
    return patches;
}

void cs_centre_finder_free(cs_centre_finder *finder) {
    cs_low_finder_free(&finder->lows);
    free(finder->scratch);
}
