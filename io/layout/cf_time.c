#include "io/layout/cf_time.h"

#include "core/base/memory.h"
#include "io/field/vocabulary.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { STEPS, LEADS, AXES };

// The file's steps, as a table of starts by lead times.
typedef struct {
    const cs_header *file;
    const cs_dimension *axes[AXES];
    int64_t lengths[AXES];
} series;

// Where a variable has the value of each step.
typedef struct {
    int id; // -1 for none
    int64_t strides[AXES], count;
} placement;

// False if the variable runs along any other axis.
static bool place(const series *self, int id, placement *found) {
    const cs_variable *variable = &self->file->variables[id];
    *found = (placement){.id = id, .count = 1};
    if (variable->holds == CS_OTHER_VALUES)
        return false;
    for (int axis = variable->rank - 1 - (variable->holds == CS_LETTERS); axis >= 0; axis--) {
        const cs_dimension *own = variable->axes[axis];
        int role = own == self->axes[STEPS] ? STEPS : own == self->axes[LEADS] ? LEADS : -1;
        if (role < 0 ? own->length != 1 : found->strides[role] > 0)
            return false;
        if (role < 0)
            continue;
        found->strides[role] = found->count;
        found->count *= self->lengths[role];
    }
    return true;
}

static int64_t index_of(const series *self, const placement *variable, int64_t step) {
    return step / self->lengths[LEADS] * variable->strides[STEPS] +
           step % self->lengths[LEADS] * variable->strides[LEADS];
}

// Whether the two together tell every step apart.
static bool cover(const series *self, const placement *a, const placement *b) {
    for (int role = 0; role < AXES; role++)
        if (self->lengths[role] > 1 && !a->strides[role] && !b->strides[role])
            return false;
    return true;
}

static bool has_standard_name(const cs_header *file, int id, const char *name) {
    char text[CS_ATTRIBUTE_SIZE];
    return strcmp(cs_header_text(file, id, "standard_name", text), name) == 0;
}

static double lead_unit_seconds(const cs_header *file, int id) {
    char text[CS_ATTRIBUTE_SIZE];
    return cs_duration_unit_seconds(cs_header_text(file, id, "units", text));
}

bool cs_cf_is_lead_time(const cs_header *file, int variable) {
    return has_standard_name(file, variable, "forecast_period") ||
           (cs_word_in_list(file->variables[variable].name,
                            "step leadtime lead_time forecast_period forecast_time prediction_timedelta") &&
            lead_unit_seconds(file, variable) > 0);
}

static bool is_start_time(const cs_header *file, int id) {
    return has_standard_name(file, id, "forecast_reference_time") ||
           cs_word_in_list(file->variables[id].name,
                           "reftime forecast_reference_time initial_time init_time");
}

static bool is_coordinate_of_a_field(const cs_header *file, int id) {
    char text[CS_ATTRIBUTE_SIZE];
    for (int field = 0; field < file->variable_count; field++)
        if (file->variables[field].lat_axis >= 0 &&
            cs_word_in_list(file->variables[id].name, cs_header_text(file, field, "coordinates", text)))
            return true;
    return false;
}

// How surely a variable holds times; 0 if it does not.
static int rate_as_time(const series *self, int id) {
    const cs_header *file = self->file;
    const char *name = file->variables[id].name;
    char units[CS_ATTRIBUTE_SIZE];
    if (cs_cf_is_lead_time(file, id))
        return 0;
    if (strcasecmp(name, "valid_time") == 0)
        return 7;
    if (is_start_time(file, id))
        return 1;
    bool dated = strcasestr(cs_header_text(file, id, "units", units), " since ");
    bool is_axis = self->axes[STEPS] && id == self->axes[STEPS]->coordinate;
    if (dated && has_standard_name(file, id, "time"))
        return 5 + is_axis;
    // An axis of mere numbers gives way to any other variable.
    if (is_axis && (dated || file->variables[id].holds == CS_TEXTS))
        return 4;
    if (cs_word_in_list(name, "time times") || has_standard_name(file, id, "time"))
        return 2 + (dated || file->variables[id].holds == CS_LETTERS);
    return dated && is_coordinate_of_a_field(file, id) ? 3 : is_axis;
}

static placement find_lead_times(const series *self) {
    placement found, best = {.id = -1};
    for (int id = 0; id < self->file->variable_count; id++)
        if (cs_cf_is_lead_time(self->file, id) && place(self, id, &found) &&
            (best.id < 0 || found.count > best.count))
            best = found;
    return best;
}

// Leaves in `lead` what has to be added to the times; its id is -1 if they are the valid ones already.
static placement find_times(const series *self, placement *lead) {
    placement found, best = {.id = -1};
    *lead = find_lead_times(self);
    int best_rating = 0;
    for (int id = 0; id < self->file->variable_count; id++) {
        int rating = place(self, id, &found) && cover(self, &found, lead) ? rate_as_time(self, id) : 0;
        if (rating > best_rating) {
            best = found;
            best_rating = rating;
        }
    }
    if (best.id < 0 || (cover(self, &best, &best) && !is_start_time(self->file, best.id)))
        lead->id = -1;
    return best;
}

// ClimateNet's texts are file names.
static cs_time time_of_text(const char *text, cs_calendar calendar) {
    cs_time time;
    return strlen(text) >= 8 && cs_time_parse(text, calendar, &time) ? time : cs_time_from_name(text);
}

static bool read_text_times(const series *self, const placement *variable, cs_calendar calendar,
                            cs_time *times, cs_error *error) {
    for (int64_t step = 0; step < self->lengths[STEPS] * self->lengths[LEADS]; step++) {
        char text[CS_ATTRIBUTE_SIZE];
        if (!cs_header_text_value(self->file, variable->id, (size_t)index_of(self, variable, step), text))
            return cs_fail(error, "%s: its times cannot be read; copy it again or remove it",
                           self->file->path);
        times[step] = time_of_text(text, calendar);
    }
    return true;
}

// Without `units`, the values count `unit_seconds` from the times that are there.
static bool decode_times(const series *self, const placement *variable, const cs_time_units *units,
                         double unit_seconds, cs_time *times, cs_error *error) {
    double *values = cs_header_values(self->file, variable->id, variable->count, true);
    if (!values)
        return cs_header_fail_to_read(self->file, variable->id, error);
    int64_t step = 0, steps = self->lengths[STEPS] * self->lengths[LEADS];
    while (step < steps &&
           ((!units && !times[step].calendar) ||
            cs_time_decode(units ? units : &(cs_time_units){times[step], .unit_seconds = unit_seconds},
                           values[index_of(self, variable, step)], &times[step])))
        step++;
    free(values);
    return step == steps || cs_fail(error,
                                    "%s: the time of step %lld is missing or out of range; was the file "
                                    "written to its end?",
                                    self->file->path, (long long)step);
}

static bool read_numeric_times(const series *self, const placement *variable, cs_calendar calendar,
                               cs_time *times, cs_error *error) {
    char text[CS_ATTRIBUTE_SIZE];
    cs_time_units units;
    if (cs_time_units_parse(cs_header_text(self->file, variable->id, "units", text), calendar, &units))
        return decode_times(self, variable, &units, 0, times, error);
    return !strcasestr(text, "since") ||
           cs_fail(error,
                   "%s: the time units '%s' are not understood in the %s calendar; set them like 'hours "
                   "since 2000-01-01 00:00:00', for example with ncatted",
                   self->file->path, text, cs_calendar_name(calendar));
}

static bool add_lead_times(const series *self, const placement *lead, cs_time *times, cs_error *error) {
    double unit_seconds = lead_unit_seconds(self->file, lead->id);
    if (unit_seconds == 0)
        return cs_fail(error,
                       "%s: the units of the lead time %s are not understood; set them like 'hours', for "
                       "example with ncatted",
                       self->file->path, self->file->variables[lead->id].name);
    return decode_times(self, lead, NULL, unit_seconds, times, error);
}

static bool read_calendar(const cs_header *file, int id, cs_calendar *calendar, cs_error *error) {
    char name[CS_ATTRIBUTE_SIZE];
    cs_header_text(file, id, "calendar", name);
    if (cs_header_has(file, id, "month_lengths") && !(name[0] && cs_calendar_from_name(name, calendar)))
        return cs_fail(error,
                       "%s: its calendar is defined by month_lengths, which is not supported; convert the "
                       "times to one of CF's named calendars",
                       file->path);
    return cs_calendar_from_name(name, calendar) ||
           cs_fail(error,
                   "%s: the calendar '%s' is not one of CF's; set it to standard, proleptic_gregorian, "
                   "julian, noleap, all_leap or 360_day",
                   file->path, name);
}

bool cs_cf_read_times(const cs_header *file, const cs_dimension *steps, const cs_dimension *leads,
                      cs_time *times, int *source, cs_error *error) {
    const series self = {file, {steps, leads}, {steps ? steps->length : 1, leads ? leads->length : 1}};
    placement lead, variable = find_times(&self, &lead);
    *source = lead.id < 0 ? variable.id : -1;
    cs_calendar calendar = CS_NO_TIME;
    if (variable.id >= 0 && !read_calendar(file, variable.id, &calendar, error))
        return false;
    if (calendar == CS_NO_TIME)
        return true;
    const cs_value_kind holds = file->variables[variable.id].holds;
    return (holds == CS_TEXTS || holds == CS_LETTERS ? read_text_times : read_numeric_times)(
               &self, &variable, calendar, times, error) &&
           (lead.id < 0 || add_lead_times(&self, &lead, times, error));
}
