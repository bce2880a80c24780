// From an event's sightings to the figures of its whole life.
#include "src/events/catalogue.h"

#include "src/events/land.h"

// Accumulated cyclone energy sums the squared peak winds of at least 34 knots, every 6 hours.
static const double GALE_KNOTS = 34, ENERGY_STEP_S = 6 * 3600, ENERGY_UNIT = 1e4;

static cs_point place_of(const cs_shape *shape) {
    return cs_point_at(shape->lat, shape->lon);
}

// A cyclone that was missed in a step is put on the line between its neighbours.
static cs_sighting fill_in(cs_catalogue *catalogue, const cs_event *event, int64_t age) {
    const int64_t step = event->track.first_step + age;
    cs_sighting later = {0}, missed = {.event = event->track.event, .vitals = CS_NO_VITALS};
    int64_t ahead = 0;
    while (!later.shape.pixels && age + ++ahead < event->steps)
        later = cs_catalogue_sighting(catalogue, event, age + ahead);
    cs_point place = place_of(&event->last);
    if (later.shape.pixels) {
        const double before = cs_timeline_clock(catalogue->timeline, step - 1);
        place = cs_point_between(place, place_of(&later.shape),
                                 (cs_timeline_clock(catalogue->timeline, step) - before) /
                                     (cs_timeline_clock(catalogue->timeline, step + ahead) - before));
    }
    missed.shape = (cs_shape){.lat = cs_point_lat(place), .lon = cs_point_lon(place)};
    for (int which = 0; which < catalogue->quantities->count; which++)
        missed.values[which] = NAN;
    cs_spool_write(&catalogue->sightings, event->first_sighting + age, &missed, 1);
    return missed;
}

static void add_vitals(cs_event *event, const cs_vitals *now, double seconds) {
    cs_vitals *life = &event->vitals;
    life->pressure = fmin(life->pressure, now->pressure);
    life->wind = fmax(life->wind, now->wind);
    life->transport = fmax(life->transport, now->transport);
    cs_add_known(&life->transport_east, now->transport_east);
    cs_add_known(&life->transport_north, now->transport_north);
    cs_add_known(&life->rain, now->rain * seconds);
    const double knots = now->wind / CS_KNOT;
    cs_add_known(&event->energy,
                 (knots >= GALE_KNOTS) * knots * knots / ENERGY_UNIT * seconds / ENERGY_STEP_S);
}

static void seek_landfall(const cs_catalogue *catalogue, cs_event *event, cs_sighting sighting, int64_t age) {
    cs_point where;
    if (event->track.class_id == CS_CYCLONE_CLASS && age > 0 &&
        cs_comes_ashore(catalogue->grid, catalogue->land, place_of(&event->last), place_of(&sighting.shape),
                        &where)) {
        sighting.vitals.shore_lat = cs_point_lat(where);
        sighting.vitals.shore_lon = cs_point_lon(where);
    }
    if (isnan(sighting.vitals.shore_lat))
        return;
    event->landfall_step = event->track.first_step + age;
    event->vitals.shore_lat = sighting.vitals.shore_lat;
    event->vitals.shore_lon = sighting.vitals.shore_lon;
}

static void add_sighting(const cs_catalogue *catalogue, cs_event *event, const cs_sighting *sighting,
                         int64_t age) {
    const cs_quantities *quantities = catalogue->quantities;
    const cs_shape shape = sighting->shape;
    if (catalogue->land && event->landfall_step < 0)
        seek_landfall(catalogue, event, *sighting, age);
    if (age == 0)
        event->first = shape;
    else
        event->distance_km += cs_distance_km(event->last.lat, event->last.lon, shape.lat, shape.lon);
    event->last = shape;
    event->mean_area_km2 += shape.area_km2;
    event->max_area_km2 = fmax(event->max_area_km2, shape.area_km2);
    event->max_length_km = fmax(event->max_length_km, shape.length_km);
    event->cut_by_edge |= sighting->at_edge != 0;
    const double seconds = cs_timeline_span(catalogue->timeline, event->track.first_step + age);
    event->days += seconds / 86400;
    add_vitals(event, &sighting->vitals, seconds);
    for (int which = 0; which < quantities->count; which++)
        event->values[which] = cs_quantity_combine(&quantities->list[which], event->values[which],
                                                   sighting->values[which], seconds);
}

static void summarise(cs_catalogue *catalogue, cs_event *event) {
    const cs_timeline *timeline = catalogue->timeline;
    const cs_track *track = &event->track;
    event->vitals = CS_NO_VITALS;
    event->energy = NAN;
    event->landfall_step = -1;
    for (int which = 0; which < catalogue->quantities->count; which++)
        event->values[which] = NAN;
    int64_t seen = 0;
    for (int64_t age = 0; age < event->steps; age++) {
        cs_sighting sighting = cs_catalogue_sighting(catalogue, event, age);
        seen += sighting.shape.pixels > 0;
        if (!sighting.shape.pixels && age > 0)
            sighting = fill_in(catalogue, event, age);
        add_sighting(catalogue, event, &sighting, age);
    }
    const double seconds = cs_timeline_seconds(timeline, track->first_step, track->last_step);
    event->mean_area_km2 /= (double)seen;
    event->lifetime_h = seconds / 3600;
    event->speed_m_per_s = seconds > 0 ? 1000 * event->distance_km / seconds : NAN;
    event->basin = cs_basin_at(event->first.lat, event->first.lon);
    event->cut_at_start = !cs_timeline_continues(timeline, track->first_step);
    event->cut_at_end = !cs_timeline_continues(timeline, track->last_step + 1);
}

void cs_catalogue_summarise(cs_catalogue *catalogue) {
    for (int64_t id = 1; id <= catalogue->events.count; id++) {
        cs_event event = cs_catalogue_event(catalogue, id);
        summarise(catalogue, &event);
        cs_spool_write(&catalogue->events, id - 1, &event, 1);
    }
}
