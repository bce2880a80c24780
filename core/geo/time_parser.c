// Reading dates, time units and the times in file names.
#include "core/geo/calendar.h"

#include "core/base/numeric.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

static const struct {
    const char *name; // a final "s" may be added
    double seconds;
    int months;
} UNITS[] = {{"nanosecond", 1e-9, 0},
             {"microsecond", 1e-6, 0},
             {"millisecond", 1e-3, 0},
             {"msec", 1e-3, 0},
             {"ms", 1e-3, 0},
             {"second", 1, 0},
             {"sec", 1, 0},
             {"s", 1, 0},
             {"minute", 60, 0},
             {"min", 60, 0},
             {"hour", 3600, 0},
             {"hr", 3600, 0},
             {"h", 3600, 0},
             {"day", 86400, 0},
             {"d", 86400, 0},
             {"week", 604800, 0},
             {"month", 0, 1},
             {"year", 0, 12},
             {"yr", 0, 12},
             {"common_year", 365 * 86400.0, 0}};

static bool skip_spaces(const char **cursor) {
    const char *start = *cursor;
    while (isspace((unsigned char)**cursor))
        ++*cursor;
    return *cursor > start;
}

static bool take(const char **cursor, const char *word) {
    bool found = strncasecmp(*cursor, word, strlen(word)) == 0;
    if (found)
        *cursor += strlen(word);
    return found;
}

// Takes up to `most` (at most 9) digits and returns how many.
static int take_digits(const char **cursor, int most, int *value) {
    int count = 0;
    for (*value = 0; count < most && isdigit((unsigned char)**cursor); count++)
        *value = *value * 10 + *(*cursor)++ - '0';
    return count;
}

static bool take_date(const char **cursor, cs_date *date) {
    bool negative = take(cursor, "-");
    int digits = take_digits(cursor, 8, &date->year);
    date->month = date->day = 1;
    if (digits == 8) {
        *date =
            (cs_date){.year = date->year / 10000, .month = date->year / 100 % 100, .day = date->year % 100};
    } else if (take(cursor, "-") || take(cursor, "/")) {
        if (!take_digits(cursor, 2, &date->month))
            return false;
        if ((take(cursor, "-") || take(cursor, "/")) && !take_digits(cursor, 2, &date->day))
            return false;
    } else if (digits > 4) {
        return false;
    }
    date->year *= negative ? -1 : 1;
    return digits > 0;
}

// "3", "03:00", "03:00:00.5" or "030000".
static void take_clock(const char **cursor, cs_date *date) {
    take_digits(cursor, 2, &date->hour);
    take(cursor, ":");
    take_digits(cursor, 2, &date->minute);
    take(cursor, ":");
    take_digits(cursor, 2, &date->second);
    if (take(cursor, "."))
        *cursor += strspn(*cursor, "0123456789");
}

static bool take_zone(const char **cursor, int *seconds_east) {
    *seconds_east = 0;
    skip_spaces(cursor);
    if (take(cursor, "Z") || take(cursor, "UTC") || take(cursor, "GMT"))
        skip_spaces(cursor);
    if (!**cursor)
        return true;
    int sign = take(cursor, "-") ? -1 : 1, hours, minutes = 0;
    if (sign > 0)
        take(cursor, "+");
    // As in UDUNITS, three digits are an hour and minutes: +100 is one hour east.
    int digits = take_digits(cursor, 4, &hours);
    if (digits > 2) {
        minutes = hours % 100;
        hours /= 100;
    } else if (digits == 0 || (take(cursor, ":") && !take_digits(cursor, 2, &minutes))) {
        return false;
    }
    *seconds_east = sign * (hours * 3600 + minutes * 60);
    return hours < 24 && minutes < 60;
}

bool cs_time_parse(const char *text, cs_calendar calendar, cs_time *time) {
    cs_date date = {0};
    skip_spaces(&text);
    if (!take_date(&text, &date))
        return false;
    if (!take(&text, "T") && !take(&text, "_"))
        skip_spaces(&text);
    bool has_clock = isdigit((unsigned char)*text);
    if (has_clock)
        take_clock(&text, &date);
    // UDUNITS takes an offset after a bare date for a time of day, and other readers for a zone.
    int seconds_east;
    if (!take_zone(&text, &seconds_east) || (seconds_east && !has_clock))
        return false;
    skip_spaces(&text);
    if (*text || !cs_time_from_date(calendar, date, time))
        return false;
    time->seconds -= seconds_east;
    return true;
}

cs_time cs_time_from_name(const char *name) {
    cs_time time = {0};
    const char *cursor = strcasestr(name, "data-");
    cs_date date = {0};
    int slot;
    if (cursor && take(&cursor, "data-") && take_digits(&cursor, 4, &date.year) == 4 && take(&cursor, "-") &&
        take_digits(&cursor, 2, &date.month) && take(&cursor, "-") && take_digits(&cursor, 2, &date.day) &&
        take(&cursor, "-") && take_digits(&cursor, 2, &slot) &&
        cs_time_from_date(CS_CALENDAR_STANDARD, date, &time))
        time.seconds += slot * 3 * 3600;
    return time;
}

double cs_duration_unit_seconds(const char *text) {
    for (int i = 0; i < CS_COUNT(UNITS); i++) {
        const char *cursor = text;
        if (take(&cursor, UNITS[i].name) && (!*cursor || strcasecmp(cursor, "s") == 0))
            return UNITS[i].seconds;
    }
    return 0;
}

bool cs_time_units_parse(const char *text, cs_calendar calendar, cs_time_units *units) {
    *units = (cs_time_units){.origin.calendar = calendar};
    skip_spaces(&text);
    if (take(&text, "day as %Y%m%d.%f")) {
        units->date_digits = true;
        return true;
    }
    for (int i = 0; i < CS_COUNT(UNITS); i++) {
        const char *cursor = text;
        if (!take(&cursor, UNITS[i].name))
            continue;
        take(&cursor, "s");
        if (skip_spaces(&cursor) &&
            (take(&cursor, "since") || take(&cursor, "after") || take(&cursor, "from"))) {
            units->unit_seconds = UNITS[i].seconds;
            units->unit_months = UNITS[i].months;
            return cs_time_parse(cursor, calendar, &units->origin);
        }
    }
    return false;
}
