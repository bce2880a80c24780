#include "src/events/measure.h"

#include "core/base/memory.h"
#include "core/base/sorting.h"

#include <stdlib.h>

static const double M2_PER_KM2 = 1e6;

static void measure_quantity(const cs_grid *grid, const cs_regions *events, const cs_quantities *quantities,
                             int which, const float *fields, cs_sighting *sightings) {
    const cs_storm_quantity *quantity = &quantities->list[which];
    size_t pixels = (size_t)grid->height * grid->width;
    for (const cs_pixel_run *run = events->runs; run < events->runs + events->run_count; run++) {
        double area_m2 = cs_cell_area_km2(grid, run->start / grid->width) * M2_PER_KM2;
        double *value = &sightings[run->region].values[which];
        for (int32_t i = run->start; i < run->start + run->length; i++)
            *value = cs_quantity_combine(quantity, *value, cs_quantity_value(quantity, fields, pixels, i),
                                         area_m2);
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

// The runs of the patches that have a sighting, with that as their region.
static cs_regions runs_by_sighting(const cs_patches *patches, const int32_t *numbers, int64_t count) {
    cs_regions events = {.count = (int32_t)count, .runs = cs_alloc(patches->run_count, sizeof(cs_pixel_run))};
    const cs_pixel_run *runs = cs_patches_runs(patches);
    for (const cs_pixel_run *run = runs; run < runs + patches->run_count; run++)
        if (numbers[run->region])
            events.runs[events.run_count++] =
                (cs_pixel_run){run->start, run->length, numbers[run->region] - 1};
    return events;
}

cs_sighting *cs_measure_step(const cs_grid *grid, const cs_patches *patches, const cs_quantities *quantities,
                             const float *fields, int64_t *count) {
    int32_t *numbers = cs_alloc(patches->patch_count + 1, sizeof *numbers);
    cs_sighting *sightings = list_sightings(patches, numbers, count);
    cs_regions events = runs_by_sighting(patches, numbers, *count);
    cs_shape *shapes = cs_measure_regions(grid, &events);
    for (int64_t i = 0; i < *count; i++) {
        sightings[i].shape = shapes[i];
        for (int which = 0; which < quantities->count; which++)
            sightings[i].values[which] = NAN;
    }
    for (int which = 0; which < quantities->count && *count; which++)
        measure_quantity(grid, &events, quantities, which, fields, sightings);
    free(shapes);
    cs_regions_free(&events);
    free(numbers);
    return sightings;
}
