// Time units, dates and file names. An input is a calendar's byte, a value's 8 bytes and a text.
#include "core/base/memory.h"
#include "core/geo/calendar.h"

#include <stdlib.h>
#include <string.h>

static void check_round_trip(cs_time time) {
    char text[CS_TIME_TEXT];
    cs_time again;
    // An hour of 24 or a time zone may carry a time just past the last year.
    if (abs(cs_time_date(time).year) <= 999999 &&
        (!cs_time_parse(cs_time_text(time, text), time.calendar, &again) || again.seconds != time.seconds))
        abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    double value;
    if (size < 1 + sizeof value)
        return 0;
    cs_calendar calendar = (cs_calendar)(1 + data[0] % (CS_CALENDARS - 1));
    memcpy(&value, data + 1, sizeof value);
    size_t length = size - 1 - sizeof value;
    char *text = memcpy(cs_alloc(length + 1, 1), data + 1 + sizeof value, length);
    cs_time_units units;
    cs_time time = cs_time_from_name(text);
    if (time.calendar != CS_NO_TIME)
        check_round_trip(time);
    if (cs_time_parse(text, calendar, &time))
        check_round_trip(time);
    if (cs_time_units_parse(text, calendar, &units) && cs_time_decode(&units, value, &time))
        check_round_trip(time);
    free(text);
    return 0;
}
