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
    free(catalogue->land_source);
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
    return catalogue->tracks[class_id][CS_ADMITTED];
}

int64_t cs_catalogue_tracks(const cs_catalogue *catalogue, int class_id) {
    int64_t count = 0;
    for (int verdict = 0; verdict < CS_VERDICTS; verdict++)
        count += catalogue->tracks[class_id][verdict];
    return count;
}

char *cs_catalogue_losses(const cs_catalogue *catalogue, int class_id) {
    const cs_events_settings *settings = catalogue->settings;
    const int64_t *tracks = catalogue->tracks[class_id];
    const bool is_cyclone = class_id == CS_CYCLONE_CLASS;
    const struct {
        const char *option, *unit, *what;
        double value;
        int64_t count;
    } rules[] = {{"min-area", "", "patches", cs_least_area_km2(settings, class_id),
                  catalogue->patches.small[class_id]},
                 {"min-duration", "h", "tracks", settings->min_duration / 3600, tracks[CS_SHORT]},
                 {"max-genesis-latitude", "", "tracks",
                  is_cyclone && settings->max_genesis_latitude < 90 ? settings->max_genesis_latitude : 0,
                  tracks[CS_POLEWARD]},
                 {"min-wind", "", "tracks", is_cyclone ? settings->min_wind : 0, tracks[CS_WEAK]}};
    char *text = cs_copy_text("");
    for (int i = 0; i < CS_COUNT(rules); i++)
        if (rules[i].value > 0 || rules[i].count)
            cs_append(&text, "%s--%s %.9g%s dropped %lld %s", text[0] ? "; " : "", rules[i].option,
                      rules[i].value, rules[i].unit, (long long)rules[i].count, rules[i].what);
    return text;
}

// The steps between two gaps.
typedef struct {
    int64_t first, last;
} stretch;

// Tracks come in the order of their births, so `unbroken` only ever moves on.
static bool is_short(const cs_catalogue *catalogue, const cs_track *track, stretch *unbroken) {
    const cs_timeline *timeline = catalogue->timeline;
    while (track->first_step > unbroken->last)
        for (unbroken->first = ++unbroken->last; cs_timeline_continues(timeline, unbroken->last + 1);)
            unbroken->last++;
    const double least = catalogue->settings->min_duration,
                 possible = cs_timeline_clock(timeline, unbroken->last) -
                            cs_timeline_clock(timeline, unbroken->first);
    // Steps that are further apart cannot show that a storm was shorter.
    return !(timeline->step_s > least) &&
           cs_timeline_clock(timeline, track->last_step) - cs_timeline_clock(timeline, track->first_step) <
               fmin(least, possible);
}

static cs_verdict judge(const cs_catalogue *catalogue, const cs_track *track, stretch *unbroken) {
    const cs_events_settings *settings = catalogue->settings;
    const bool is_cyclone = track->class_id == CS_CYCLONE_CLASS;
    return track->last_step - track->first_step + 1 < settings->min_steps                 ? CS_FEW_STEPS
           : is_short(catalogue, track, unbroken)                                         ? CS_SHORT
           : is_cyclone && fabs(track->first_lat) > settings->max_genesis_latitude + 1e-9 ? CS_POLEWARD
           : is_cyclone && track->peak_wind < settings->min_wind                          ? CS_WEAK
                                                                                          : CS_ADMITTED;
}

void cs_catalogue_admit(cs_catalogue *catalogue, cs_spool *tracks) {
    stretch unbroken = {-1, -1};
    for (int64_t index = 0, sightings = 0; index < tracks->count; index++) {
        cs_track track, older;
        cs_spool_read(tracks, index, &track, 1);
        if (track.joined != index) {
            cs_spool_read(tracks, track.joined, &older, 1);
            track.event = older.event;
        } else {
            const cs_verdict verdict = judge(catalogue, &track, &unbroken);
            catalogue->tracks[track.class_id][verdict]++;
            if (verdict != CS_ADMITTED)
                continue;
            track.event = catalogue->events.count + 1;
            cs_event event = {
                .track = track, .steps = track.last_step - track.first_step + 1, .first_sighting = sightings};
            cs_spool_write(&catalogue->events, track.event - 1, &event, 1);
            sightings += event.steps;
        }
        cs_spool_write(tracks, index, &track, 1);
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
