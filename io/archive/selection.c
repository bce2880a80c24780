#include "io/archive/selection.h"

#include <string.h>

enum { DAY = 86400 };

static int64_t last_second_of(const char *text, cs_time start) {
    if (strpbrk(text, "Tt :_"))
        return start.seconds;
    int fields = strspn(text, "0123456789") == 8 ? 3 : 1;
    for (const char *letter = text + 1; *letter; letter++)
        fields += *letter == '-' || *letter == '/';
    const cs_date date = cs_time_date(start);
    const bool ends_year = fields == 1 || date.month == 12;
    cs_time next;
    if (fields < 3 &&
        cs_time_from_date(start.calendar,
                          (cs_date){date.year + ends_year, ends_year ? 1 : date.month + 1, .day = 1}, &next))
        return next.seconds - 1;
    return start.seconds + DAY - 1;
}

static bool parse_limit(const char *option, const char *text, cs_calendar calendar, cs_time *time,
                        cs_error *error) {
    if (calendar == CS_NO_TIME)
        return cs_fail_usage(error, "--%s: the samples have no times; leave it out", option);
    return cs_time_parse(text, calendar, time) ||
           cs_fail_usage(
               error, "--%s: '%s' is no date of the %s calendar; write it as 2000-01-30 or 2000-01-30T06:00",
               option, text, cs_calendar_name(calendar));
}

bool cs_dates_hold(cs_dates *dates, cs_time time, bool *held, cs_error *error) {
    const char *start = dates->selection->start, *end = dates->selection->end;
    const cs_calendar calendar = time.calendar;
    if (!dates->parsed[calendar]) {
        cs_time first = {INT64_MIN, calendar}, last = {0};
        if ((start && !parse_limit("start", start, calendar, &first, error)) ||
            (end && !parse_limit("end", end, calendar, &last, error)))
            return false;
        dates->first[calendar] = first.seconds;
        dates->last[calendar] = end ? last_second_of(end, last) : INT64_MAX;
        dates->parsed[calendar] = true;
    }
    *held = time.seconds >= dates->first[calendar] && time.seconds <= dates->last[calendar];
    return true;
}
