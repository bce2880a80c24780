#include "io/layout/cf_steps.h"

#include "io/layout/cf_intervals.h"
#include "io/layout/cf_time.h"

#include <stdlib.h>

// By valid time, and then the shortest lead time first, which is the latest start.
static int compare_forecast_steps(const void *a, const void *b, void *context) {
    const cs_source *source = context;
    const int first = *(const int *)a, second = *(const int *)b;
    const cs_time *times = source->times;
    if (!times[first].calendar && !times[second].calendar)
        return first - second;
    int order = cs_time_compare(times[first], times[second]);
    order =
        order ? order
              : cs_time_compare(times[second - second % source->leads], times[first - first % source->leads]);
    return order ? order : first - second;
}

// Forecasts that overlap have several fields for one time, of which the freshest is the sample.
static void order_forecast_steps(cs_source *source, int leads) {
    int *places = source->stored_steps = cs_alloc((size_t)source->steps, sizeof *places), kept = 0;
    source->leads = leads;
    for (int step = 0; step < source->steps; step++)
        places[step] = step;
    qsort_r(places, (size_t)source->steps, sizeof *places, compare_forecast_steps, source);
    cs_time *times = cs_alloc((size_t)source->steps, sizeof *times);
    for (int step = 0; step < source->steps; step++) {
        cs_time time = source->times[places[step]];
        if (kept > 0 && time.calendar && cs_time_compare(time, times[kept - 1]) == 0)
            continue;
        times[kept] = time;
        places[kept++] = places[step];
    }
    if (kept < source->steps)
        cs_append(&source->matches,
                  "the forecasts overlap, so each time is taken from the latest start: %d of %d steps\n",
                  kept, source->steps);
    free(source->times);
    source->times = times;
    source->steps = kept;
}

static bool has_step(const cs_source *source, const cs_source_channel *channel, int step) {
    const cs_array *array = channel->plane.array;
    if (!array || !array->chunks || !array->chunks->exists)
        return true;
    cs_plane plane = cs_plane_at_step(source, channel->plane, step);
    bool whole = array->chunks->exists(array, plane.at);
    for (int level = 1; whole && channel->levels && level < channel->levels->count; level++) {
        plane.at[channel->levels->axis] = level;
        whole = array->chunks->exists(array, plane.at);
    }
    return whole;
}

static bool drop_gaps(cs_source *source, cs_error *error) {
    int *places = cs_alloc((size_t)source->steps, sizeof *places), kept = 0;
    const char *lacking = "";
    for (int step = 0; step < source->steps; step++) {
        int k = 0;
        while (k < source->channel_count && has_step(source, &source->channels[k], step))
            k++;
        if (k < source->channel_count) {
            lacking = source->channels[k].origin;
            continue;
        }
        source->times[kept] = source->times[step];
        places[kept++] = step;
    }
    if (kept < source->steps)
        cs_append(&source->matches, "only %d of its %d times have all the channels; one lacks %s\n", kept,
                  source->steps, lacking);
    source->stored_steps = places;
    source->leads = 1;
    source->steps = kept;
    return kept > 0 ||
           cs_fail(error, "%s: none of its times has all the channels, such as %s; list them with grib_ls",
                   source->store.path, lacking);
}

bool cs_cf_choose_steps(cs_source *source, const cs_header *file, const cs_dimension *steps,
                        const cs_dimension *leads, cs_error *error) {
    int times;
    if (!cs_cf_read_times(file, steps, leads, source->times, &times, error))
        return false;
    if (leads && leads->length > 1)
        order_forecast_steps(source, (int)leads->length);
    else if (cs_header_has_gaps(file))
        return drop_gaps(source, error);
    else if (times >= 0)
        cs_cf_read_intervals(source, file, times);
    return true;
}
