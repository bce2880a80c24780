#include "src/events/quantities.h"

#include "core/base/numeric.h"
#include "core/base/text_stream.h"
#include "io/archive/assembly.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static const char *const OPTIONS[CS_REDUCTIONS] = {"minimum", "maximum", "total"};
static const char *const PREFIXES[CS_REDUCTIONS] = {"min", "max", "total"};

static bool find_channel(cs_channels *channels, const char *name, int *index, cs_error *error) {
    cs_channels one = {0};
    if (!cs_channels_add(&one, name, error))
        return false;
    for (*index = 0; *index < channels->count; (*index)++)
        if (strcmp(channels->names[*index], one.names[0]) == 0)
            return true;
    return cs_channels_add(channels, name, error);
}

static bool add_quantity(cs_quantities *quantities, cs_reduction reduction, const char *text,
                         cs_error *error) {
    if (quantities->count == CS_MAX_QUANTITIES)
        return cs_fail_usage(error, "at most %d fields can be named in all", CS_MAX_QUANTITIES);
    cs_storm_quantity *quantity = &quantities->list[quantities->count++];
    *quantity = (cs_storm_quantity){.reduction = reduction, .second_channel = -1};
    char *second = cs_copy_text(text), *first = strsep(&second, ":");
    bool ok = find_channel(&quantities->channels, first, &quantity->channel, error) &&
              (!second || find_channel(&quantities->channels, second, &quantity->second_channel, error));
    free(first);
    return ok;
}

bool cs_quantities_parse(cs_quantities *quantities, const cs_text_list names[CS_REDUCTIONS],
                         cs_error *error) {
    for (cs_reduction reduction = 0; reduction < CS_REDUCTIONS; reduction++) {
        for (int i = 0; i < names[reduction].count; i++) {
            if (!add_quantity(quantities, reduction, names[reduction].values[i], error)) {
                cs_error_prefix(error, "--%s %s", OPTIONS[reduction], names[reduction].values[i]);
                return false;
            }
        }
    }
    return true;
}

// Appends "_TEXT" in letters that need no quoting anywhere.
static void write_word(FILE *out, const char *text) {
    bool parted = true;
    for (; *text; text++) {
        if (*text == '/')
            fputs("_per", out);
        bool plain = isalnum((unsigned char)*text) || *text == '-';
        if (plain)
            fprintf(out, "%s%c", parted ? "_" : "", *text);
        parted = !plain && *text != '*' && *text != '^';
    }
}

static void name_column(char column[CS_COLUMN_SIZE], const cs_storm_quantity *quantity,
                        const cs_dataset *fields, bool over_time) {
    // Rain rates, whose totals have plainer units.
    static const char *const TOTALS[][3] = {
        {"m/s", "m3/s", "m3"}, {"m s-1", "m3 s-1", "m3"}, {"kg m-2 s-1", "kg s-1", "kg"}};
    const char *units = fields->units[quantity->channel], *factor = "";
    if (quantity->is_rate) {
        const bool is_mass = strcmp(units, "kg/m2") == 0;
        factor = is_mass                   ? (over_time ? "kg" : "kg/s")
                 : strcmp(units, "m") == 0 ? (over_time ? "m3" : "m3/s")
                                           : "";
        units = factor[0] ? "" : units;
        factor = factor[0] ? factor : over_time ? "m2" : "m2/s";
    } else if (quantity->reduction == CS_TOTAL) {
        factor = over_time ? "m2 s" : "m2";
        for (int i = 0; i < CS_COUNT(TOTALS) && factor[0]; i++) {
            if (strcmp(units, TOTALS[i][0]) == 0) {
                units = TOTALS[i][1 + over_time];
                factor = "";
            }
        }
    }
    cs_text_stream name;
    FILE *out = cs_text_stream_open(&name);
    fputs(PREFIXES[quantity->reduction], out);
    write_word(out, fields->channels.names[quantity->channel]);
    if (quantity->second_channel >= 0)
        write_word(out, fields->channels.names[quantity->second_channel]);
    write_word(out, units);
    write_word(out, factor);
    char *text = cs_text_stream_close(&name);
    snprintf(column, CS_COLUMN_SIZE, "%s", text);
    free(text);
}

void cs_quantities_name_columns(cs_quantities *quantities, const cs_dataset *fields) {
    for (cs_storm_quantity *quantity = quantities->list; quantity < quantities->list + quantities->count;
         quantity++) {
        const cs_source_channel *channel = &fields->joined->description.channels[quantity->channel];
        quantity->is_rate = quantity->reduction == CS_TOTAL && channel->summed_seconds && !channel->as_rate;
        name_column(quantity->step_column, quantity, fields, false);
        name_column(quantity->event_column, quantity, fields, true);
    }
}

void cs_quantities_to_rates(const cs_quantities *quantities, const double *summed_seconds, double *values) {
    for (int i = 0; i < quantities->count; i++) {
        const double seconds = summed_seconds[quantities->list[i].channel];
        if (quantities->list[i].is_rate)
            values[i] = seconds > 0 ? values[i] / seconds : NAN;
    }
}

double cs_quantity_value(const cs_storm_quantity *quantity, const float *fields, size_t pixels,
                         size_t pixel) {
    double value = fields[quantity->channel * pixels + pixel];
    return quantity->second_channel < 0 ? value
                                        : hypot(value, fields[quantity->second_channel * pixels + pixel]);
}

double cs_quantity_combine(const cs_storm_quantity *quantity, double so_far, double value, double weight) {
    if (quantity->reduction != CS_TOTAL)
        return quantity->reduction == CS_MINIMUM ? fmin(so_far, value) : fmax(so_far, value);
    return isnan(value) ? so_far : (isnan(so_far) ? 0 : so_far) + value * weight;
}
