// The events counted by where and when they began, and how much of each year and month the series covers.
#ifndef CS_EVENTS_CENSUS_H
#define CS_EVENTS_CENSUS_H

#include "src/events/catalogue.h"

enum {
    CS_MONTHS = 12,
    CS_BOX_DEGREES = 5,
    CS_BOX_ROWS = 180 / CS_BOX_DEGREES,
    CS_BOX_COLUMNS = 360 / CS_BOX_DEGREES
};

// A year with less of its time covered is incomplete.
#define CS_COMPLETE_SHARE 0.95

typedef struct {
    double count, days, energy, landfalls, cut_short;
} cs_storm_totals;

typedef struct {
    int year;        // 0 in a series without times
    double coverage; // a share of 1; NaN if the length of a step is not known
    cs_storm_totals totals[CS_MAX_CLASSES][CS_BASINS];
} cs_census_year;

typedef struct {
    int classes; // with the background; at least 3
    bool dated, reaches[CS_BASINS];
    int year_count;
    cs_census_year *years; // those with steps, in rising order
    int64_t steps[CS_SEASONS];
    double years_covered[CS_SEASONS]; // how many times each season is covered
    double months_covered[CS_MONTHS];
    double by_month[CS_MAX_CLASSES][CS_MONTHS];
    int32_t by_box[CS_MAX_CLASSES][CS_SEASONS][CS_BOX_ROWS][CS_BOX_COLUMNS]; // from 90 S and 0 E
} cs_census;

// Of a catalogue that is summarised. cs_census_free takes NULL.
cs_census *cs_census_take(cs_catalogue *catalogue);
void cs_census_free(cs_census *census);

#define CS_SUMMARY_MARKER "class,basin,year,count,"
void cs_census_write(FILE *out, const cs_census *census, const cs_catalogue *catalogue);

#endif
