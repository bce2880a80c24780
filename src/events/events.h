// climseg-events: from masks to tracked storms.
#ifndef CS_EVENTS_EVENTS_H
#define CS_EVENTS_EVENTS_H

#include "src/events/quantities.h"

typedef struct {
    const char *datadir, *fields, *output, *coastlines;
    int label_id, min_pixels, min_steps;
    double max_gap;
    bool id_mask;
    cs_text_list quantities[CS_REDUCTIONS];
} cs_events_settings;

// Collective, with the same outcome on all ranks.
bool cs_track_events(const cs_events_settings *settings, const cs_world *world, cs_error *error);

#endif
