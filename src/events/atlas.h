// The events as one HTML page.
#ifndef CS_EVENTS_ATLAS_H
#define CS_EVENTS_ATLAS_H

#include "io/output/coast.h"
#include "src/events/climatology.h"

enum { CS_MOST_FACTS = 4 };

typedef struct {
    const char *name;
    char *text; // the caller frees it
} cs_fact;

// What the results rest on, which the log states too. Returns how many.
int cs_atlas_facts(const cs_climatology *climatology, cs_fact facts[CS_MOST_FACTS]);

bool cs_atlas_write(FILE *out, const cs_climatology *climatology, const cs_coast *coast, cs_error *error);

#endif
