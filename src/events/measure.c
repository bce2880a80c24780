#include "src/events/measure.h"

#include "core/base/memory.h"
#include "core/base/sorting.h"
#include "src/events/land.h"

#include <stdlib.h>

static const double M2_PER_KM2 = 1e6;

// A sighting while it is measured.
typedef struct {
    cs_sighting *sighting;
    int32_t low;
    bool has_low; // before its pixels were looked at
    double shore_merit;
} subject;

static double length_at(const cs_planes *planes, int32_t pixel) {
    return planes->second ? hypot((double)planes->first[pixel], (double)planes->second[pixel])
                          : planes->first[pixel];
}

static void measure_cyclone(const cs_scene *scene, cs_pixel_run run, subject *self) {
    const cs_planes *wind = &scene->planes[CS_WIND_FIELD];
    const float *pressure = scene->planes[CS_PRESSURE_FIELD].first;
    for (int32_t i = run.start; pressure && !self->has_low && i < run.start + run.length; i++)
        if (self->low == CS_NO_LOW ? !isnan(pressure[i]) : pressure[i] < pressure[self->low])
            self->low = i;
    for (int32_t i = run.start; wind->first && i < run.start + run.length; i++)
        self->sighting->vitals.wind = fmax(self->sighting->vitals.wind, length_at(wind, i));
}

// It meets land at the shore with the most transport, or else at that nearest to its centroid.
static void measure_river(const cs_scene *scene, cs_pixel_run run, double area_m2, subject *self) {
    const cs_planes *transport = &scene->planes[CS_TRANSPORT_FIELD];
    const cs_shape *shape = &self->sighting->shape;
    cs_vitals *vitals = &self->sighting->vitals;
    for (int32_t i = run.start; transport->first && i < run.start + run.length; i++) {
        vitals->transport = fmax(vitals->transport, length_at(transport, i));
        if (transport->second) {
            cs_add_known(&vitals->transport_east, area_m2 * transport->first[i]);
            cs_add_known(&vitals->transport_north, area_m2 * transport->second[i]);
        }
    }
    for (int32_t i = run.start; scene->land && i < run.start + run.length; i++) {
        if (scene->land[i] != CS_SHORE)
            continue;
        const double lat = scene->grid->lat[i / scene->grid->width],
                     lon = scene->grid->lon[i % scene->grid->width];
        const double merit = transport->first && !isnan(length_at(transport, i))
                                 ? length_at(transport, i)
                                 : -cs_distance_km(lat, lon, shape->lat, shape->lon);
        if (merit > self->shore_merit) {
            self->shore_merit = merit;
            vitals->shore_lat = lat;
            vitals->shore_lon = fmod(lon + 720, 360);
        }
    }
}

static void measure_run(const cs_scene *scene, cs_pixel_run run, subject *self) {
    const cs_grid *grid = scene->grid;
    const float *rain = scene->planes[CS_RAIN_FIELD].first, *named = scene->planes[CS_NAMED_FIELDS].first;
    const bool weighs = rain || named || scene->planes[CS_TRANSPORT_FIELD].second;
    const double area_m2 = weighs ? cs_cell_area_km2(grid, run.start / grid->width) * M2_PER_KM2 : 0;
    if (self->sighting->class_id == CS_CYCLONE_CLASS)
        measure_cyclone(scene, run, self);
    else
        measure_river(scene, run, area_m2, self);
    for (int32_t i = run.start; rain && i < run.start + run.length; i++)
        cs_add_known(&self->sighting->vitals.rain, area_m2 * rain[i]);
    for (int which = 0; named && which < scene->quantities->count; which++) {
        const cs_storm_quantity *quantity = &scene->quantities->list[which];
        double *value = &self->sighting->values[which];
        for (int32_t i = run.start; i < run.start + run.length; i++)
            *value = cs_quantity_combine(
                quantity, *value, cs_quantity_value(quantity, named, (size_t)grid->height * grid->width, i),
                area_m2);
    }
}

static void finish(const cs_scene *scene, const subject *self) {
    cs_sighting *sighting = self->sighting;
    const float *pressure = scene->planes[CS_PRESSURE_FIELD].first;
    cs_quantities_to_rates(scene->quantities, scene->planes[CS_NAMED_FIELDS].summed_seconds,
                           sighting->values);
    if (!pressure || self->low == CS_NO_LOW)
        return;
    sighting->vitals.pressure = pressure[self->low];
    if (self->has_low) {
        sighting->shape.lat = scene->grid->lat[self->low / scene->grid->width];
        sighting->shape.lon = fmod(scene->grid->lon[self->low % scene->grid->width] + 720, 360);
    }
}

// Makes a sighting for each event, and sets each patch's entry of `numbers` to its sighting's, from 1.
static cs_sighting *list_sightings(const cs_patches *patches, int32_t *numbers, subject *subjects,
                                   int64_t *count) {
    int64_t *events = cs_alloc(patches->patch_count + 1, sizeof *events);
    *count = 0;
    for (int64_t i = 0; i < patches->patch_count; i++)
        if (patches->patches[i].owner)
            events[(*count)++] = patches->patches[i].owner;
    *count = cs_sort_distinct(events, *count);
    cs_sighting *sightings = cs_alloc(*count + 1, sizeof *sightings);
    for (int64_t i = 0; i < patches->patch_count; i++) {
        const cs_patch *patch = &patches->patches[i];
        if (!patch->owner)
            continue;
        const size_t place = cs_sorted_place(events, *count, patch->owner);
        numbers[i] = (int32_t)place + 1;
        sightings[place].event = patch->owner;
        sightings[place].class_id = patch->class_id;
        sightings[place].at_edge |= patch->at_edge;
        sightings[place].patches++;
        subjects[place] = (subject){&sightings[place], patch->low, patch->low != CS_NO_LOW, -INFINITY};
    }
    free(events);
    return sightings;
}

cs_sighting *cs_measure_step(const cs_scene *scene, const cs_patches *patches, int64_t *count) {
    int32_t *numbers = cs_alloc(patches->patch_count + 1, sizeof *numbers);
    subject *subjects = cs_alloc(patches->patch_count + 1, sizeof *subjects);
    cs_sighting *sightings = list_sightings(patches, numbers, subjects, count);
    cs_regions events = cs_patches_regions(patches, numbers, *count);
    cs_shape *shapes = cs_measure_regions(scene->grid, &events);
    for (int64_t i = 0; i < *count; i++) {
        sightings[i].shape = shapes[i];
        sightings[i].vitals = CS_NO_VITALS;
        for (int which = 0; which < scene->quantities->count; which++)
            sightings[i].values[which] = NAN;
    }
    for (const cs_pixel_run *run = events.runs; run < events.runs + events.run_count; run++)
        measure_run(scene, *run, &subjects[run->region]);
    for (int64_t i = 0; i < *count; i++)
        finish(scene, &subjects[i]);
    free(shapes);
    cs_regions_free(&events);
    free(subjects);
    free(numbers);
    return sightings;
}
