// The parts of the events' page that show one class's climatology.
#ifndef CS_EVENTS_ATLAS_CLIMATE_H
#define CS_EVENTS_ATLAS_CLIMATE_H

#include "io/output/coast.h"
#include "src/events/climatology.h"

// The map of the whole series, and with `seasons` a small one for each season that has steps.
bool cs_atlas_maps(FILE *out, const cs_climatology *climatology, cs_climate_map map, int class_id,
                   bool seasons, const cs_coast *coast, cs_error *error);

// Charts of the annual cycle and of the counts by year, as panels.
void cs_atlas_cycles(FILE *out, const cs_census *census, int class_id);

void cs_atlas_basins(FILE *out, const cs_climatology *climatology, int class_id);
void cs_atlas_changes(FILE *out, const cs_climatology *climatology, int class_id);

#endif
