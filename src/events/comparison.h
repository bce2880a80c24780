// The change in the yearly counts from an earlier run to this one.
#ifndef CS_EVENTS_COMPARISON_H
#define CS_EVENTS_COMPARISON_H

#include "src/events/earlier_run.h"

enum { CS_ALL_BASINS = CS_BASINS };

// Means over the years of each run that are about as well covered as its best.
typedef struct {
    int years_before, years_now;
    double before, now;
    double low,
        high; // the middle 95% of now - before when years are drawn again; NaN unless both have several
} cs_count_change;

cs_count_change cs_count_change_of(const cs_earlier_run *earlier, const cs_census *census, int class_id,
                                   int basin);

// What a reader of the changes must know, as sentences for a warning or a page. The caller frees the list,
// which ends with NULL, and its entries.
char **cs_comparison_caveats(const cs_earlier_run *earlier, const cs_census *census,
                             const cs_events_settings *settings);

#define CS_COMPARISON_MARKER "class,basin,class_name,years_compared,"
void cs_comparison_write(FILE *out, const cs_earlier_run *earlier, const cs_census *census);

#endif
