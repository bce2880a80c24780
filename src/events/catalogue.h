// The events of a series, on disk, and their forms as tables. It exists on rank 0 alone.
#ifndef CS_EVENTS_CATALOGUE_H
#define CS_EVENTS_CATALOGUE_H

#include "core/geo/basins.h"
#include "src/events/measure.h"
#include "src/events/track.h"

#include <stdio.h>

typedef struct {
    cs_track track;
    int64_t steps, first_sighting; // it has a sighting in each of its steps, and they follow each other

    // From cs_catalogue_summarise.
    cs_shape first, last;
    double lifetime_h, distance_km, speed_m_per_s; // from its first step to its last, along the centres
    double days;                                   // that its steps stand for
    double mean_area_km2, max_area_km2, max_length_km;
    cs_basin basin;
    bool cut_at_start, cut_at_end, cut_by_edge;
    int64_t landfall_step; // -1 for none
    cs_vitals vitals;      // extremes and sums over its life, with the rain in m3; and the place of landfall
    double energy;         // accumulated, in 1e4 kt2
    double values[CS_MAX_QUANTITIES];
} cs_event;

typedef enum { CS_ADMITTED, CS_FEW_STEPS, CS_SHORT, CS_POLEWARD, CS_WEAK, CS_VERDICTS } cs_verdict;

typedef struct {
    const cs_grid *grid;
    const cs_events_settings *settings;
    const cs_timeline *timeline;
    const cs_fields *fields;
    const cs_quantities *quantities;
    const uint8_t *land; // may be NULL
    char *land_source;   // in words; owned
    cs_spool events, sightings;
    cs_sifting patches;
    int64_t tracks[CS_MAX_CLASSES][CS_VERDICTS];
} cs_catalogue;

// The pointers must be set. cs_catalogue_close is safe after a failure, and on a zeroed catalogue.
bool cs_catalogue_open(cs_catalogue *catalogue, const char *folder, cs_error *error);
void cs_catalogue_close(cs_catalogue *catalogue);
// Reports a failure of the disk in any call so far.
bool cs_catalogue_check(const cs_catalogue *catalogue, cs_error *error);

// Makes an event of each track that passes the settings' thresholds, numbered from 1 by birth, and sets every
// track's `event`.
void cs_catalogue_admit(cs_catalogue *catalogue, cs_spool *tracks);

void cs_catalogue_add_sightings(cs_catalogue *catalogue, int64_t step, const cs_sighting *sightings,
                                int64_t count);
void cs_catalogue_summarise(cs_catalogue *catalogue);

cs_event cs_catalogue_event(cs_catalogue *catalogue, int64_t id);
cs_sighting cs_catalogue_sighting(cs_catalogue *catalogue, const cs_event *event, int64_t age);
int64_t cs_catalogue_count(const cs_catalogue *catalogue, int class_id);
// All the tracks of a class, whatever their verdicts.
int64_t cs_catalogue_tracks(const cs_catalogue *catalogue, int class_id);
// What the thresholds in km2, hours, degrees and m/s dropped of a class, in words. The caller frees it.
char *cs_catalogue_losses(const cs_catalogue *catalogue, int class_id);

void cs_catalogue_write_events(FILE *out, cs_catalogue *catalogue);
void cs_catalogue_write_tracks(FILE *out, cs_catalogue *catalogue);
void cs_catalogue_write_geojson(FILE *out, cs_catalogue *catalogue);

#endif
