#include "io/layout/cf_intervals.h"

#include <stdlib.h>
#include <string.h>

static const double HOUR = 3600;

static bool has_method(const cs_header *file, int variable, const char *method) {
    char methods[CS_ATTRIBUTE_SIZE];
    return strstr(cs_header_text(file, variable, "cell_methods", methods), method) != NULL;
}

static bool has_only_instants(const cs_header *file, const cs_dimension *steps) {
    for (int id = 0; id < file->variable_count; id++)
        if (file->variables[id].lat_axis >= 0 && (!steps || file->variables[id].axes[0] == steps) &&
            !has_method(file, id, "time: point"))
            return false;
    return true;
}

void cs_cf_read_intervals(cs_source *source, const cs_header *file, int times) {
    char text[CS_ATTRIBUTE_SIZE];
    const int bounds =
        cs_header_text(file, times, "bounds", text)[0] ? cs_header_find(file, text, times) : -1;
    cs_time_units units;
    if (bounds < 0 || !source->times[0].calendar || has_only_instants(file, file->variables[times].axes[0]) ||
        !cs_time_units_parse(cs_header_text(file, times, "units", text), source->times[0].calendar, &units))
        return;
    // xarray may count the bounds from another origin.
    cs_time_units own;
    if (cs_time_units_parse(cs_header_text(file, bounds, "units", text), source->times[0].calendar, &own))
        units = own;
    double *values = cs_header_values(file, bounds, 2 * (int64_t)source->steps, true);
    source->intervals = values ? cs_alloc((size_t)source->steps, sizeof *source->intervals) : NULL;
    for (int step = 0; values && step < source->steps; step++) {
        cs_time ends[2];
        if (!cs_time_decode(&units, values[2 * step], &ends[0]) ||
            !cs_time_decode(&units, values[2 * step + 1], &ends[1]))
            continue;
        const int64_t before = source->times[step].seconds - CS_MIN(ends[0].seconds, ends[1].seconds),
                      after = CS_MAX(ends[0].seconds, ends[1].seconds) - source->times[step].seconds;
        if (before >= 0 && after >= 0 && before + after <= INT32_MAX)
            source->intervals[step] = (cs_interval){(int32_t)before, (int32_t)after};
    }
    free(values);
}

// ERA5's sums are known only by their names and their units, which are metres of water.
static bool is_sum_of_era5(const cs_header *file, int variable) {
    char text[CS_ATTRIBUTE_SIZE];
    return strcmp(cs_header_text(file, variable, "GRIB_stepType", text), "accum") == 0 ||
           (cs_word_in_list(file->variables[variable].name, "tp cp lsp sf total_precipitation") &&
            cs_word_in_list(cs_header_text(file, variable, "units", text), "m mm"));
}

bool cs_cf_is_sum(const cs_header *file, int variable) {
    return file->variables[variable].intervals >= 0 || has_method(file, variable, "time: sum") ||
           is_sum_of_era5(file, variable);
}

double *cs_cf_summed_seconds(const cs_source *source, const cs_header *file, int variable, bool *assumed) {
    const int stated = file->variables[variable].intervals;
    double *seconds = cs_alloc((size_t)source->steps, sizeof *seconds),
           *stored = stated < 0
                         ? NULL
                         : cs_header_values(file, stated, file->variables[stated].axes[0]->length, false);
    const bool is_hourly = is_sum_of_era5(file, variable) || source->steps == 1;
    *assumed = !stored && !source->intervals;
    for (int step = 0; step < source->steps; step++) {
        const int later = CS_MAX(step, 1);
        if (stored)
            seconds[step] = stored[source->stored_steps ? source->stored_steps[step] : step];
        else if (source->intervals)
            seconds[step] = (double)source->intervals[step].before + source->intervals[step].after;
        else
            seconds[step] =
                is_hourly ? HOUR
                          : (double)llabs(source->times[later].seconds - source->times[later - 1].seconds);
    }
    free(stored);
    return seconds;
}
