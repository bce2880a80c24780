// Sums over the steps of each season at each point of the grid. They are whole numbers, so that the order of
// the ranks does not matter.
#ifndef CS_EVENTS_POINT_SUMS_H
#define CS_EVENTS_POINT_SUMS_H

#include "src/events/patches.h"
#include "src/events/timeline.h"

// Each plane is made when it is first needed. It starts as zeros but for `pixels`.
typedef struct {
    size_t pixels;
    int64_t *visits[CS_MAX_CLASSES][CS_SEASONS]; // steps inside an event; on rank 0 alone
    int64_t *rain[CS_MAX_CLASSES][CS_SEASONS];   // inside events; for the background, all rain
    int64_t *unlabelled[CS_SEASONS];             // steps
} cs_point_sums;

// The patches' owners are events.
void cs_point_sums_add_visits(cs_point_sums *sums, cs_season season, const cs_patches *patches);
void cs_point_sums_add_rain(cs_point_sums *sums, cs_season season, const cs_patches *patches,
                            const float *rain);
void cs_point_sums_add_unlabelled(cs_point_sums *sums, cs_season season, const uint8_t *mask);

// Adds up the ranks' rain and unlabelled steps. Collective.
void cs_point_sums_reduce(cs_point_sums *sums, MPI_Comm comm);
void cs_point_sums_free(cs_point_sums *sums);

// Both fill a plane with shares of 1, or NaN where there is nothing to share. `steps` is the season's number.
void cs_point_sums_frequency(const cs_point_sums *sums, int class_id, cs_season season, int64_t steps,
                             float *plane);
void cs_point_sums_rain_share(const cs_point_sums *sums, int class_id, cs_season season, float *plane);

#endif
