// A dataset's samples as one series in time.
#ifndef CS_EVENTS_TIMELINE_H
#define CS_EVENTS_TIMELINE_H

#include "io/sample/split.h"

typedef struct {
    const cs_dataset *dataset;
    cs_subset steps;      // the samples in time order, without those that are repeated
    cs_calendar calendar; // CS_NO_TIME if none has a time; they are then in the order of their names
    double step_s;        // the median step; NaN if there is none
    double max_gap_s;
    int64_t gaps;
} cs_timeline;

// A `max_gap_s` of 0 stands for one and a half median steps. The caller frees steps.samples, also on failure.
bool cs_timeline_make(cs_timeline *timeline, const cs_dataset *dataset, double max_gap_s, cs_error *error);

cs_time cs_timeline_time(const cs_timeline *timeline, int64_t step);

// NaN without times.
double cs_timeline_seconds(const cs_timeline *timeline, int64_t from_step, int64_t to_step);

// The time that a step stands for: up to the next, or else the usual step.
double cs_timeline_span(const cs_timeline *timeline, int64_t step);

// Seconds since the first step. Steps without times count 3 hours, as those of CAM5's samples do.
double cs_timeline_clock(const cs_timeline *timeline, int64_t step);

typedef enum { CS_DJF, CS_MAM, CS_JJA, CS_SON, CS_WHOLE_SERIES, CS_SEASONS } cs_season;

// CS_WHOLE_SERIES without times.
cs_season cs_timeline_season(const cs_timeline *timeline, int64_t step);
const char *cs_season_name(cs_season season);

// Whether events may go on into this step, which may be the one after the last, from the one before.
bool cs_timeline_continues(const cs_timeline *timeline, int64_t step);

#endif
