// The events as one HTML page.
#ifndef CS_EVAL_EVENTS_ATLAS_H
#define CS_EVAL_EVENTS_ATLAS_H

#include "eval/events/catalogue.h"
#include "eval/events/events.h"
#include "io/output/coast.h"

bool cs_atlas_write(FILE *out, cs_catalogue *catalogue, const cs_events_settings *settings,
                    const cs_coast *coast, cs_error *error);

#endif
