#include "src/events/comparison.h"

#include "core/base/memory.h"
#include "core/base/random.h"
#include "core/base/sorting.h"
#include "io/output/classes.h"
#include "io/output/text.h"

#include <stdlib.h>

enum { DRAWS = 2000, MOST_CAVEATS = 4, FEW_YEARS = 10 };

typedef struct {
    int count;
    double *values;
} yearly_counts;

static double best_coverage(const cs_census_year *years, int count) {
    double best = 0;
    for (int i = 0; i < count; i++)
        best = fmax(best, years[i].coverage);
    return best;
}

static yearly_counts counts_of(const cs_census_year *years, int count, int class_id, int basin) {
    yearly_counts used = {0, cs_alloc(count, sizeof(double))};
    const double least = CS_COMPLETE_SHARE * best_coverage(years, count);
    for (const cs_census_year *year = years; year < years + count; year++) {
        if (year->coverage < least)
            continue;
        for (int own = 0; own < CS_BASINS; own++)
            used.values[used.count] +=
                own == basin || basin == CS_ALL_BASINS ? year->totals[class_id][own].count : 0;
        used.count++;
    }
    return used;
}

// Of years drawn with replacement, or without `random` of all.
static double mean_of(yearly_counts years, cs_random *random) {
    double sum = 0;
    for (int i = 0; i < years.count; i++)
        sum += years.values[random ? cs_random_below(random, years.count) : i];
    return sum / years.count;
}

cs_count_change cs_count_change_of(const cs_earlier_run *earlier, const cs_census *census, int class_id,
                                   int basin) {
    const yearly_counts before = counts_of(earlier->years, earlier->year_count, class_id, basin),
                        now = counts_of(census->years, census->year_count, class_id, basin);
    cs_count_change change = {before.count, now.count, mean_of(before, NULL), .now = mean_of(now, NULL)};
    double draws[DRAWS];
    const int count = before.count > 1 && now.count > 1 ? DRAWS : 0;
    cs_random random = {0};
    for (int i = 0; i < count; i++) {
        draws[i] = mean_of(now, &random);
        draws[i] -= mean_of(before, &random);
    }
    cs_central_interval(draws, count, &change.low, &change.high);
    free(before.values);
    free(now.values);
    return change;
}

char **cs_comparison_caveats(const cs_earlier_run *earlier, const cs_census *census,
                             const cs_events_settings *settings) {
    char **caveats = cs_alloc(MOST_CAVEATS + 1, sizeof(char *)), **next = caveats,
         *method = cs_events_method(settings);
    const cs_count_change change = cs_count_change_of(earlier, census, 1, CS_ALL_BASINS);
    const double before = best_coverage(earlier->years, earlier->year_count),
                 now = best_coverage(census->years, census->year_count);
    if (strcmp(method, earlier->method) != 0)
        *next++ = cs_format("%s was tracked with other options: %s", settings->compare, earlier->method);
    if (fmin(before, now) < CS_COMPLETE_SHARE)
        *next++ = cs_format(
            "the best covered year has %.0f%% of its time in %s and %.0f%% here, and the counts are not "
            "scaled up to whole years",
            100 * before, settings->compare, 100 * now);
    if (change.years_before < earlier->year_count || change.years_now < census->year_count)
        *next++ = cs_format(
            "incomplete years left out of the counts, but not of the maps: %d of %s, and %d of this run",
            earlier->year_count - change.years_before, settings->compare,
            census->year_count - change.years_now);
    if (isnan(change.low))
        *next = cs_copy_text("the changes have no intervals, which need at least two years in each run");
    else if (CS_MIN(change.years_before, change.years_now) < FEW_YEARS)
        *next = cs_format("the intervals are too narrow, since a run has fewer than %d years", FEW_YEARS);
    free(method);
    return caveats;
}

void cs_comparison_write(FILE *out, const cs_earlier_run *earlier, const cs_census *census) {
    fputs(CS_COMPARISON_MARKER "years,count_per_year_compared,count_per_year,change,change_low,change_high\n",
          out);
    for (int class_id = 1; class_id < census->classes; class_id++) {
        for (int basin = 0; basin <= CS_ALL_BASINS; basin++) {
            if (basin < CS_BASINS && !census->reaches[basin])
                continue;
            const cs_count_change change = cs_count_change_of(earlier, census, class_id, basin);
            const double numbers[] = {change.years_before,        change.years_now, change.before, change.now,
                                      change.now - change.before, change.low,       change.high};
            fprintf(out, "%d,%s,%s", class_id, basin < CS_BASINS ? cs_basin_code(basin) : "all",
                    cs_class_name(class_id));
            cs_write_csv_numbers(out, numbers, CS_COUNT(numbers));
            fputc('\n', out);
        }
    }
}
