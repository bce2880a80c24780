// What --compare needs of another run, from its climatology.nc.
#ifndef CS_EVENTS_EARLIER_RUN_H
#define CS_EVENTS_EARLIER_RUN_H

#include "src/events/census.h"

#define CS_CLIMATOLOGY_NAME "climatology.nc"
#define CS_CLIMATOLOGY_FORMAT "climseg-climatology"
enum { CS_CLIMATOLOGY_VERSION = 1 };

typedef struct {
    char *method;
    int year_count;
    cs_census_year *years; // with their coverage and counts alone
    int steps[CS_SEASONS];
    float *frequency[CS_MAX_CLASSES]
                    [CS_SEASONS]; // on this run's grid; NULL for a class or season that it lacks
} cs_earlier_run;

// Freeing is safe after a failure, and on zeros.
bool cs_earlier_run_read(cs_earlier_run *run, const char *folder, const cs_grid *grid, cs_error *error);
void cs_earlier_run_free(cs_earlier_run *run);

#endif
