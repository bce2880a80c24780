// climseg-events: from masks to tracked storms.
#ifndef CS_EVENTS_EVENTS_H
#define CS_EVENTS_EVENTS_H

#include "src/events/settings.h"
#include "src/options/program.h"

// Collective, with the same outcome on all ranks.
bool cs_track_events(const cs_events_settings *settings, const cs_job *launch, cs_error *error);

#endif
