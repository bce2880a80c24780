#include "src/events/measure.h"

#include "core/base/memory.h"
#include "core/base/sorting.h"

#include <stdlib.h>

static const double M2_PER_KM2 = 1e6;

static void measure_quantity(const cs_grid *grid, const int32_t *ids, const cs_quantities *quantities,
                             int which, const float *fields, cs_sighting *sightings) {
    const cs_quantity *quantity = &quantities->list[which];
    size_t pixels = (size_t)grid->height * grid->width;
    for (int row = 0; row < grid->height; row++) {
        double area_m2 = cs_cell_area_km2(grid, row) * M2_PER_KM2;
        for (size_t i = (size_t)row * grid->width; i < (size_t)(row + 1) * grid->width; i++) {
            if (!ids[i])
                continue;
            double *value = &sightings[ids[i] - 1].values[which];
            *value = cs_quantity_combine(quantity, *value, cs_quantity_value(quantity, fields, pixels, i),
                                         area_m2);
        }
    }
}

// Makes a sighting for each event, and sets each patch's entry of `numbers` to its sighting's, from 1.
static cs_sighting *list_sightings(const cs_patches *patches, int32_t *numbers, int64_t *count) {
    int64_t *events = cs_alloc(patches->patch_count + 1, sizeof *events);
    *count = 0;
    for (int64_t i = 0; i < patches->patch_count; i++)
        if (patches->patches[i].owner)
            events[(*count)++] = patches->patches[i].owner;
    *count = cs_sort_distinct(events, *count);
    cs_sighting *sightings = cs_alloc(*count + 1, sizeof *sightings);
    for (int64_t i = 0; i < patches->patch_count; i++) {
        if (!patches->patches[i].owner)
            continue;
        size_t place = cs_sorted_place(events, *count, patches->patches[i].owner);
        numbers[i] = place + 1;
        sightings[place].event = events[place];
        sightings[place].patches++;
    }
    free(events);
    return sightings;
}

cs_sighting *cs_measure_step(const cs_grid *grid, const cs_patches *patches, const cs_quantities *quantities,
                             const float *fields, int64_t *count) {
    size_t pixels = (size_t)grid->height * grid->width;
    int32_t *numbers = cs_alloc(patches->patch_count + 1, sizeof *numbers);
    cs_sighting *sightings = list_sightings(patches, numbers, count);
    int32_t *ids = cs_resize(NULL, pixels, sizeof *ids);
    cs_patches_paint(patches, numbers, pixels, ids);
    cs_shape *shapes = cs_alloc(*count + 1, sizeof *shapes);
    cs_measure_regions(grid, ids, *count, shapes);
    for (int64_t i = 0; i < *count; i++) {
        sightings[i].shape = shapes[i];
        for (int which = 0; which < quantities->count; which++)
            sightings[i].values[which] = NAN;
    }
    for (int which = 0; which < quantities->count && *count; which++)
        measure_quantity(grid, ids, quantities, which, fields, sightings);
    free(shapes);
    free(ids);
    free(numbers);
    return sightings;
}
