// The events of a series, on disk, and their forms as tables. It exists on rank 0 alone.
#ifndef CS_EVENTS_CATALOGUE_H
#define CS_EVENTS_CATALOGUE_H

#include "src/events/linker.h"
#include "src/events/measure.h"
#include "src/events/timeline.h"

#include <stdio.h>

typedef struct {
    cs_track track;
    int64_t steps, first_sighting; // it has a sighting in each of its steps, and they follow each other

    // From cs_catalogue_summarise.
    cs_shape first, last;
    double lifetime_h, distance_km, speed_m_per_s; // from its first step to its last, along the centroids
    double mean_area_km2, max_area_km2, max_length_km;
    double values[CS_MAX_QUANTITIES];
} cs_event;

typedef struct {
    const cs_grid *grid;
    const cs_timeline *timeline;
    const cs_quantities *quantities;
    cs_spool events, sightings;
    cs_sifting patches, tracks;
    uint32_t
        *visits[CS_MAX_CLASSES]; // (height, width): steps with an event there; NULL for a class without any
} cs_catalogue;

// The first three fields must be set. cs_catalogue_close is safe after a failure, and on a zeroed catalogue.
bool cs_catalogue_open(cs_catalogue *catalogue, const char *folder, cs_error *error);
void cs_catalogue_close(cs_catalogue *catalogue);
// Reports a failure of the disk in any call so far.
bool cs_catalogue_check(const cs_catalogue *catalogue, cs_error *error);

// Makes an event of each track of at least `min_steps`, numbered from 1 by birth, and sets every track's
// `event`.
void cs_catalogue_admit(cs_catalogue *catalogue, cs_spool *tracks, int min_steps);

void cs_catalogue_add_visits(cs_catalogue *catalogue, const cs_patches *patches);
void cs_catalogue_add_sightings(cs_catalogue *catalogue, int64_t step, const cs_sighting *sightings,
                                int64_t count);
void cs_catalogue_summarise(cs_catalogue *catalogue);

cs_event cs_catalogue_event(cs_catalogue *catalogue, int64_t id);
cs_sighting cs_catalogue_sighting(cs_catalogue *catalogue, const cs_event *event, int64_t age);
int64_t cs_catalogue_count(const cs_catalogue *catalogue, int class_id);

void cs_catalogue_write_events(FILE *out, cs_catalogue *catalogue);
void cs_catalogue_write_tracks(FILE *out, cs_catalogue *catalogue);
void cs_catalogue_write_geojson(FILE *out, cs_catalogue *catalogue);

#endif
