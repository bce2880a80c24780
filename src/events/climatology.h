// All that is known of a series once its events are counted, and its form as climatology.nc.
#ifndef CS_EVENTS_CLIMATOLOGY_H
#define CS_EVENTS_CLIMATOLOGY_H

#include "io/file/files.h"
#include "src/events/comparison.h"
#include "src/events/point_sums.h"

typedef struct {
    cs_catalogue *catalogue;
    const cs_census *census;
    const cs_point_sums *sums;
    const cs_earlier_run *earlier; // of --compare, or NULL
} cs_climatology;

typedef enum { CS_FREQUENCY, CS_RAIN_SHARE, CS_FREQUENCY_CHANGE, CS_CLIMATE_MAPS } cs_climate_map;

bool cs_climatology_has(const cs_climatology *climatology, cs_climate_map map, cs_season season);
// Fills a plane with shares of 1.
void cs_climatology_map(const cs_climatology *climatology, cs_climate_map map, int class_id, cs_season season,
                        float *plane);

// Writes the replacement's temporary file.
bool cs_climatology_write(const cs_climatology *climatology, const cs_replacement *file, cs_error *error);

#endif
