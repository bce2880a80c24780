#include "io/layout/cf_time.h"

#include "core/base/memory.h"
#include "io/field/vocabulary.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static bool runs_along(const cs_netcdf_variable *variable, const cs_netcdf_axis *axis) {
    int rank = variable->rank - (variable->type == NC_CHAR && variable->rank > 0);
    if (rank == 0)
        return !axis || axis->length == 1;
    return rank == 1 && (axis ? variable->axes[0] == axis : variable->axes[0]->length == 1);
}

// Forecasts have the time that they are valid for beside the one that they started from.
static int find_time_variable(const cs_netcdf_file *file, const cs_netcdf_axis *axis) {
    int best = -1, best_rating = 0;
    for (int id = 0; id < file->variable_count; id++) {
        const cs_netcdf_variable *variable = &file->variables[id];
        if (!runs_along(variable, axis))
            continue;
        char text[CS_ATTRIBUTE_SIZE];
        int rating = strcasecmp(variable->name, "valid_time") == 0                          ? 4
                     : axis && id == axis->coordinate                                       ? 3
                     : cs_word_in_list(variable->name, "time times")                        ? 2
                     : strcmp(cs_netcdf_text(file, id, "standard_name", text), "time") == 0 ? 1
                                                                                            : 0;
        if (rating > best_rating) {
            best = id;
            best_rating = rating;
        }
    }
    return best;
}

// ClimateNet's texts are file names.
static cs_time time_of_text(const char *text, cs_calendar calendar) {
    cs_time time;
    return strlen(text) >= 8 && cs_time_parse(text, calendar, &time) ? time : cs_time_from_name(text);
}

static bool read_text_time(const cs_netcdf_file *file, int id, size_t step, cs_calendar calendar,
                           cs_time *time) {
    char text[CS_ATTRIBUTE_SIZE];
    bool ok = cs_netcdf_text_value(file, id, step, text);
    *time = time_of_text(text, calendar);
    return ok;
}

static bool read_numeric_times(const cs_netcdf_file *file, int id, int64_t steps, cs_calendar calendar,
                               cs_time *times, cs_error *error) {
    char text[CS_ATTRIBUTE_SIZE];
    cs_time_units units;
    if (!cs_time_units_parse(cs_netcdf_text(file, id, "units", text), calendar, &units))
        return !strcasestr(text, "since") ||
               cs_fail(error,
                       "%s: the time units '%s' are not understood in the %s calendar; set them like 'hours "
                       "since 2000-01-01 00:00:00', for example with ncatted",
                       file->path, text, cs_calendar_name(calendar));
    double *values = cs_netcdf_values(file, id, steps, true);
    int64_t step = 0;
    while (values && step < steps && cs_time_decode(&units, values[step], &times[step]))
        step++;
    free(values);
    return step == steps || cs_fail(error,
                                    "%s: the time of step %lld is missing or out of range; was the file "
                                    "written to its end?",
                                    file->path, (long long)step);
}

bool cs_cf_read_times(const cs_netcdf_file *file, const cs_netcdf_axis *axis, cs_time *times,
                      cs_error *error) {
    int id = find_time_variable(file, axis);
    if (id < 0)
        return true;
    char name[CS_ATTRIBUTE_SIZE];
    cs_calendar calendar;
    if (!cs_calendar_from_name(cs_netcdf_text(file, id, "calendar", name), &calendar))
        return cs_fail(error,
                       "%s: the calendar '%s' is not one of CF's; set it to standard, proleptic_gregorian, "
                       "julian, noleap, all_leap or 360_day",
                       file->path, name);
    if (calendar == CS_NO_TIME)
        return true;
    int64_t steps = axis ? axis->length : 1;
    nc_type type = file->variables[id].type;
    if (type != NC_STRING && type != NC_CHAR)
        return read_numeric_times(file, id, steps, calendar, times, error);
    for (int64_t step = 0; step < steps; step++)
        if (!read_text_time(file, id, (size_t)step, calendar, &times[step]))
            return cs_fail(error, "%s: its times cannot be read; copy it again or remove it", file->path);
    return true;
}
