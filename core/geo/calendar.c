#include "core/geo/calendar.h"

#include "core/base/numeric.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

enum { DAY = 86400, MAX_YEAR = 999999 };

// The day 1582-10-15 of the standard calendar, and how far its count runs ahead of the Julian one's.
static const int64_t FIRST_GREGORIAN_DAY = -141427, JULIAN_LAG = 13;

static const struct {
    const char *name;
    cs_calendar calendar;
} NAMES[] = {{"none", CS_NO_TIME},
             {"standard", CS_CALENDAR_STANDARD},
             {"proleptic_gregorian", CS_CALENDAR_PROLEPTIC},
             {"julian", CS_CALENDAR_JULIAN},
             {"noleap", CS_CALENDAR_NOLEAP},
             {"all_leap", CS_CALENDAR_ALL_LEAP},
             {"360_day", CS_CALENDAR_360_DAY},
             {"", CS_CALENDAR_STANDARD},
             {"gregorian", CS_CALENDAR_STANDARD},
             {"utc", CS_CALENDAR_PROLEPTIC},
             {"tai", CS_CALENDAR_PROLEPTIC},
             {"365_day", CS_CALENDAR_NOLEAP},
             {"365_days", CS_CALENDAR_NOLEAP},
             {"no_leap", CS_CALENDAR_NOLEAP},
             {"366_day", CS_CALENDAR_ALL_LEAP},
             {"360", CS_CALENDAR_360_DAY}};

const char *cs_calendar_name(cs_calendar calendar) {
    return NAMES[calendar].name;
}

bool cs_calendar_from_name(const char *name, cs_calendar *calendar) {
    for (int i = 0; i < CS_COUNT(NAMES); i++) {
        if (strcasecmp(name, NAMES[i].name) == 0) {
            *calendar = NAMES[i].calendar;
            return true;
        }
    }
    return false;
}

static int64_t floor_divide(int64_t a, int64_t b) {
    return a / b - (a % b < 0);
}

// From here to cs_time_from_date, a calendar is one with a single rule: not the standard one.
static int64_t days_from_year_zero(cs_calendar rule, int64_t year) {
    int64_t fourths = floor_divide(year + 3, 4);
    switch (rule) {
    case CS_CALENDAR_360_DAY:
        return 360 * year;
    case CS_CALENDAR_NOLEAP:
        return 365 * year;
    case CS_CALENDAR_ALL_LEAP:
        return 366 * year;
    case CS_CALENDAR_JULIAN:
        return 365 * year + fourths;
    default:
        return 365 * year + fourths - floor_divide(year + 99, 100) + floor_divide(year + 399, 400);
    }
}

static int64_t first_day_of_year(cs_calendar rule, int64_t year) {
    return days_from_year_zero(rule, year) - days_from_year_zero(rule, 1970);
}

static int month_length(cs_calendar rule, int year, int month) {
    static const int COMMON[] = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
    int64_t year_length = days_from_year_zero(rule, year + 1) - days_from_year_zero(rule, year);
    return year_length == 360 ? 30 : COMMON[month - 1] + (month == 2 && year_length == 366);
}

static bool day_of_date(cs_calendar rule, cs_date date, int64_t *day) {
    if (date.day < 1 || date.day > month_length(rule, date.year, date.month))
        return false;
    *day = first_day_of_year(rule, date.year) + date.day - 1;
    for (int month = 1; month < date.month; month++)
        *day += month_length(rule, date.year, month);
    return true;
}

static cs_date date_of_day(cs_calendar rule, int64_t day) {
    cs_date date = {.month = 1};
    date.year = 1970 + (int)floor_divide(400 * day, days_from_year_zero(rule, 400));
    while (first_day_of_year(rule, date.year) > day)
        date.year--;
    while (first_day_of_year(rule, date.year + 1) <= day)
        date.year++;
    date.day = (int)(day - first_day_of_year(rule, date.year)) + 1;
    while (date.month < 12 && date.day > month_length(rule, date.year, date.month))
        date.day -= month_length(rule, date.year, date.month++);
    return date;
}

static bool standard_day_of_date(cs_date date, int64_t *day) {
    if (day_of_date(CS_CALENDAR_PROLEPTIC, date, day) && *day >= FIRST_GREGORIAN_DAY)
        return true;
    if (!day_of_date(CS_CALENDAR_JULIAN, date, day))
        return false;
    *day += JULIAN_LAG;
    return *day < FIRST_GREGORIAN_DAY;
}

bool cs_time_from_date(cs_calendar calendar, cs_date date, cs_time *time) {
    if (calendar == CS_NO_TIME || date.year < -MAX_YEAR || date.year > MAX_YEAR || date.month < 1 ||
        date.month > 12 || date.hour < 0 || date.hour > 24 || date.minute < 0 || date.minute > 59 ||
        date.second < 0 || date.second > 60)
        return false;
    int64_t day;
    if (calendar == CS_CALENDAR_STANDARD ? !standard_day_of_date(date, &day)
                                         : !day_of_date(calendar, date, &day))
        return false;
    *time = (cs_time){day * DAY + date.hour * 3600 + date.minute * 60 + date.second, calendar};
    return true;
}

int64_t cs_time_day(cs_time time) {
    return floor_divide(time.seconds, DAY);
}

cs_date cs_time_date(cs_time time) {
    int64_t day = cs_time_day(time);
    int second = (int)(time.seconds - day * DAY);
    bool still_julian = time.calendar == CS_CALENDAR_STANDARD && day < FIRST_GREGORIAN_DAY;
    cs_date date =
        still_julian ? date_of_day(CS_CALENDAR_JULIAN, day - JULIAN_LAG) : date_of_day(time.calendar, day);
    date.hour = second / 3600;
    date.minute = second / 60 % 60;
    date.second = second % 60;
    return date;
}

// A number that rises with the date as it is written.
static int64_t written_order(cs_time time) {
    if (time.calendar == CS_NO_TIME)
        return INT64_MIN;
    cs_date date = cs_time_date(time);
    return (((int64_t)date.year * 13 + date.month) * 32 + date.day) * DAY + time.seconds -
           cs_time_day(time) * DAY;
}

int cs_time_compare(cs_time a, cs_time b) {
    int64_t first = a.calendar == b.calendar ? a.seconds : written_order(a);
    int64_t second = a.calendar == b.calendar ? b.seconds : written_order(b);
    return (first > second) - (first < second);
}

char *cs_time_text(cs_time time, char text[CS_TIME_TEXT]) {
    text[0] = '\0';
    if (time.calendar != CS_NO_TIME) {
        cs_date date = cs_time_date(time);
        snprintf(text, CS_TIME_TEXT, "%s%04d-%02d-%02dT%02d:%02d:%02d", date.year < 0 ? "-" : "",
                 abs(date.year) % 10000000, date.month % 100, date.day % 100, date.hour % 100,
                 date.minute % 100, date.second % 100);
    }
    return text;
}

static bool add_seconds(cs_time *time, double seconds) {
    double sum = (double)time->seconds + round(seconds);
    if (!(fabs(sum) < (MAX_YEAR - 3000.0) * 360 * DAY))
        return false;
    time->seconds = (int64_t)sum;
    return true;
}

// A day that the later month lacks becomes its last.
static bool add_months(cs_time origin, int months, cs_time *time) {
    cs_date date = cs_time_date(origin);
    int64_t month = (int64_t)date.year * 12 + date.month - 1 + months;
    date.year = (int)floor_divide(month, 12);
    date.month = (int)(month - (int64_t)date.year * 12) + 1;
    while (date.day > 0 && !cs_time_from_date(origin.calendar, date, time))
        date.day--;
    return date.day > 0;
}

bool cs_time_decode(const cs_time_units *units, double value, cs_time *time) {
    if (units->unit_seconds > 0) {
        *time = units->origin;
        return add_seconds(time, value * units->unit_seconds);
    }
    if (!(fabs(value) < 1e8))
        return false;
    if (units->date_digits) {
        int digits = (int)floor(value);
        cs_date date = {.year = digits / 10000, .month = digits / 100 % 100, .day = digits % 100};
        return cs_time_from_date(units->origin.calendar, date, time) &&
               add_seconds(time, (value - digits) * DAY);
    }
    double months = value * units->unit_months;
    int whole = (int)floor(months);
    cs_time next;
    return add_months(units->origin, whole, time) && add_months(units->origin, whole + 1, &next) &&
           add_seconds(time, (months - whole) * (double)(next.seconds - time->seconds));
}
