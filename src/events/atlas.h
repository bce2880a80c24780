// The events as one HTML page.
#ifndef CS_EVENTS_ATLAS_H
#define CS_EVENTS_ATLAS_H

#include "io/output/coast.h"
#include "src/events/catalogue.h"
#include "src/events/settings.h"

bool cs_atlas_write(FILE *out, cs_catalogue *catalogue, const cs_events_settings *settings,
                    const cs_coast *coast, cs_error *error);

#endif
