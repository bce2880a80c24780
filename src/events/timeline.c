#include "src/events/timeline.h"

#include "core/base/memory.h"
#include "core/base/sorting.h"
#include "io/sample/matching.h"

#include <math.h>
#include <stdlib.h>

cs_time cs_timeline_time(const cs_timeline *timeline, int64_t step) {
    return timeline->dataset->samples[timeline->steps.samples[step]].time;
}

double cs_timeline_seconds(const cs_timeline *timeline, int64_t from_step, int64_t to_step) {
    if (!timeline->calendar)
        return NAN;
    return (double)(cs_timeline_time(timeline, to_step).seconds -
                    cs_timeline_time(timeline, from_step).seconds);
}

bool cs_timeline_continues(const cs_timeline *timeline, int64_t step) {
    return step > 0 && step < timeline->steps.count &&
           !(cs_timeline_seconds(timeline, step - 1, step) > timeline->max_gap_s);
}

double cs_timeline_span(const cs_timeline *timeline, int64_t step) {
    return cs_timeline_continues(timeline, step + 1) ? cs_timeline_seconds(timeline, step, step + 1)
                                                     : timeline->step_s;
}

double cs_timeline_clock(const cs_timeline *timeline, int64_t step) {
    return timeline->calendar ? cs_timeline_seconds(timeline, 0, step) : 3 * 3600.0 * (double)step;
}

cs_season cs_timeline_season(const cs_timeline *timeline, int64_t step) {
    return timeline->calendar ? cs_time_date(cs_timeline_time(timeline, step)).month % 12 / 3
                              : CS_WHOLE_SERIES;
}

const char *cs_season_name(cs_season season) {
    static const char *const NAMES[CS_SEASONS] = {"DJF", "MAM", "JJA", "SON", "all"};
    return NAMES[season];
}

// Tools rewrite one Gregorian calendar's name as the other's, and they agree since 1582.
static cs_calendar family(cs_calendar calendar) {
    return calendar == CS_CALENDAR_PROLEPTIC ? CS_CALENDAR_STANDARD : calendar;
}

static bool check_step(const cs_timeline *timeline, int64_t step, cs_error *error) {
    cs_time before = cs_timeline_time(timeline, step - 1), now = cs_timeline_time(timeline, step);
    bool same_calendar = family(before.calendar) == family(now.calendar);
    if (same_calendar && (!now.calendar || before.seconds != now.seconds))
        return true;
    char *first = cs_dataset_sample_name(timeline->dataset, timeline->steps.samples[step - 1]);
    char *second = cs_dataset_sample_name(timeline->dataset, timeline->steps.samples[step]);
    char time[CS_TIME_TEXT];
    if (same_calendar)
        cs_error_set(error, CS_EXIT_FAILED,
                     "%s: %s and %s are both at %s; give each run or labeller a folder of its own",
                     timeline->dataset->folder, first, second, cs_time_text(now, time));
    else
        cs_error_set(
            error, CS_EXIT_FAILED,
            "%s: the calendar of %s is %s, but that of %s is %s; give each series a folder of its own",
            timeline->dataset->folder, first, cs_calendar_name(before.calendar), second,
            cs_calendar_name(now.calendar));
    free(first);
    free(second);
    return false;
}

static double median_step(const cs_timeline *timeline) {
    int64_t count = timeline->steps.count - 1;
    if (count < 1 || !timeline->calendar)
        return NAN;
    double *steps = cs_alloc(count, sizeof *steps);
    for (int64_t i = 0; i < count; i++)
        steps[i] = cs_timeline_seconds(timeline, i, i + 1);
    cs_sort_reals(steps, count);
    double median = steps[(count - 1) / 2];
    free(steps);
    return median;
}

static cs_subset list_steps(const cs_dataset *dataset) {
    cs_subset steps = {.samples = cs_samples_by_time(dataset)};
    for (int64_t i = 0; i < dataset->count; i++)
        if (!dataset->samples[steps.samples[i]].repeated)
            steps.samples[steps.count++] = steps.samples[i];
    cs_dataset_warn_of_repeats(dataset);
    return steps;
}

bool cs_timeline_make(cs_timeline *timeline, const cs_dataset *dataset, double max_gap_s, cs_error *error) {
    *timeline = (cs_timeline){.dataset = dataset, .steps = list_steps(dataset)};
    timeline->calendar = cs_timeline_time(timeline, 0).calendar;
    for (int64_t step = 1; step < timeline->steps.count; step++)
        if (!check_step(timeline, step, error))
            return false;
    timeline->step_s = median_step(timeline);
    timeline->max_gap_s = max_gap_s > 0 ? max_gap_s : 1.5 * timeline->step_s;
    for (int64_t step = 1; step < timeline->steps.count; step++)
        timeline->gaps += !cs_timeline_continues(timeline, step);
    return true;
}
