#include "src/events/catalogue.h"

#include "core/base/memory.h"

#include <stdlib.h>

bool cs_catalogue_open(cs_catalogue *catalogue, const char *folder, cs_error *error) {
    // The values that no quantity uses stay off the disk.
    size_t sighting_size = offsetof(cs_sighting, values) + catalogue->quantities->count * sizeof(double);
    return cs_spool_open(&catalogue->events, folder, sizeof(cs_event), error) &&
           cs_spool_open(&catalogue->sightings, folder, sighting_size, error);
}

void cs_catalogue_close(cs_catalogue *catalogue) {
    cs_spool_close(&catalogue->events);
    cs_spool_close(&catalogue->sightings);
    for (int class_id = 0; class_id < CS_MAX_CLASSES; class_id++)
        free(catalogue->visits[class_id]);
}

bool cs_catalogue_check(const cs_catalogue *catalogue, cs_error *error) {
    return cs_spool_check(&catalogue->events, error) && cs_spool_check(&catalogue->sightings, error);
}

cs_event cs_catalogue_event(cs_catalogue *catalogue, int64_t id) {
    cs_event event;
    cs_spool_read(&catalogue->events, id - 1, &event, 1);
    return event;
}

cs_sighting cs_catalogue_sighting(cs_catalogue *catalogue, const cs_event *event, int64_t age) {
    cs_sighting sighting = {0};
    cs_spool_read(&catalogue->sightings, event->first_sighting + age, &sighting, 1);
    return sighting;
}

int64_t cs_catalogue_count(const cs_catalogue *catalogue, int class_id) {
    return catalogue->tracks.seen[class_id] - catalogue->tracks.dropped[class_id];
}

void cs_catalogue_admit(cs_catalogue *catalogue, cs_spool *tracks, int min_steps) {
    for (int64_t index = 0, sightings = 0; index < tracks->count; index++) {
        cs_track track, older;
        cs_spool_read(tracks, index, &track, 1);
        int64_t steps = track.last_step - track.first_step + 1;
        catalogue->tracks.seen[track.class_id] += track.joined == index;
        if (track.joined != index) {
            cs_spool_read(tracks, track.joined, &older, 1);
            track.event = older.event;
        } else if (steps < min_steps) {
            catalogue->tracks.dropped[track.class_id]++;
        } else {
            track.event = catalogue->events.count + 1;
            cs_event event = {.track = track, .steps = steps, .first_sighting = sightings};
            cs_spool_write(&catalogue->events, track.event - 1, &event, 1);
            sightings += steps;
        }
        cs_spool_write(tracks, index, &track, 1);
    }
}

void cs_catalogue_add_visits(cs_catalogue *catalogue, const cs_patches *patches) {
    const cs_pixel_run *runs = cs_patches_runs(patches);
    for (const cs_pixel_run *run = runs; run < runs + patches->run_count; run++) {
        const cs_patch *patch = &patches->patches[run->region];
        if (!patch->owner)
            continue;
        uint32_t **visits = &catalogue->visits[patch->class_id];
        if (!*visits)
            *visits = cs_alloc((size_t)catalogue->grid->height * catalogue->grid->width, sizeof **visits);
        for (int32_t i = 0; i < run->length; i++)
            (*visits)[run->start + i]++;
    }
}

void cs_catalogue_add_sightings(cs_catalogue *catalogue, int64_t step, const cs_sighting *sightings,
                                int64_t count) {
    for (const cs_sighting *sighting = sightings; sighting < sightings + count; sighting++) {
        cs_event event = cs_catalogue_event(catalogue, sighting->event);
        cs_spool_write(&catalogue->sightings, event.first_sighting + step - event.track.first_step, sighting,
                       1);
    }
}

// The time that a step stands for.
static double step_seconds(const cs_timeline *timeline, int64_t step) {
    bool has_next = step + 1 < timeline->steps.count && cs_timeline_continues(timeline, step + 1);
    return has_next ? cs_timeline_seconds(timeline, step, step + 1) : timeline->step_s;
}

static void summarise(cs_catalogue *catalogue, cs_event *event) {
    const cs_quantities *quantities = catalogue->quantities;
    for (int which = 0; which < quantities->count; which++)
        event->values[which] = NAN;
    for (int64_t age = 0; age < event->steps; age++) {
        cs_sighting sighting = cs_catalogue_sighting(catalogue, event, age);
        cs_shape shape = sighting.shape;
        if (age == 0)
            event->first = shape;
        else
            event->distance_km += cs_distance_km(event->last.lat, event->last.lon, shape.lat, shape.lon);
        event->last = shape;
        event->mean_area_km2 += shape.area_km2 / event->steps;
        event->max_area_km2 = fmax(event->max_area_km2, shape.area_km2);
        event->max_length_km = fmax(event->max_length_km, shape.length_km);
        double seconds = step_seconds(catalogue->timeline, event->track.first_step + age);
        for (int which = 0; which < quantities->count; which++)
            event->values[which] = cs_quantity_combine(&quantities->list[which], event->values[which],
                                                       sighting.values[which], seconds);
    }
    double seconds =
        cs_timeline_seconds(catalogue->timeline, event->track.first_step, event->track.last_step);
    event->lifetime_h = seconds / 3600;
    event->speed_m_per_s = seconds > 0 ? 1000 * event->distance_km / seconds : NAN;
}

void cs_catalogue_summarise(cs_catalogue *catalogue) {
    for (int64_t id = 1; id <= catalogue->events.count; id++) {
        cs_event event = cs_catalogue_event(catalogue, id);
        summarise(catalogue, &event);
        cs_spool_write(&catalogue->events, id - 1, &event, 1);
    }
}
