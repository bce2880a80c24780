#include "tests/infra/unit_test.h"

#include "core/base/numeric.h"
#include "core/base/random.h"
#include "core/geo/calendar.h"

static void units_as_people_write_them(void **state) {
    (void)state;
    static const struct {
        const char *units, *calendar;
        double value;
        const char *expected; // NULL where it must be refused
    } CASES[] = {
        {"Hours Since 1900-1-1", "", 837420, "1995-07-14T12:00:00"},
        {"seconds since 1970-01-01T00:00:00Z", "proleptic_gregorian", -1, "1969-12-31T23:59:59"},
        {"minutes since 1992-10-8 15:15:42.5 -6:00", "standard", 1, "1992-10-08T21:16:42"},
        {"days since 2000-01-01 00:00:00 UTC", "noleap", 59, "2000-03-01T00:00:00"},
        {"days since 2000-01-01 00:00 +05:30", "all_leap", 0, "1999-12-31T18:30:00"},
        {"hours since 2000-01-01 00:00:00 +100", "", 0, "1999-12-31T23:00:00"},
        {"hours since 2000-01-01 00:00:00 -600", "", 0, "2000-01-01T06:00:00"},
        {"hours since 2000-01-01 00:00:00 0530", "", 0, "1999-12-31T18:30:00"},
        {"hours since 2000-01-01 6 +1", "", 0, "2000-01-01T05:00:00"},
        {"hours since 2000-01-01T00:00:00-10", "", 0, "2000-01-01T10:00:00"},
        {"hours since 2000-01-01 +00:00", "", 0, "2000-01-01T00:00:00"},
        {"hours since 2000-01-01 -6:00", "", 0, NULL},
        {"hours since 2000-01-01 00:00 +10000", "", 0, NULL},
        {"days since 0000-01-01", "360_day", 59.5, "0000-02-30T12:00:00"},
        {"days since 1582-10-04", "gregorian", 1, "1582-10-15T00:00:00"},
        {"days since 1900-02-28", "julian", 1, "1900-02-29T00:00:00"},
        {"days since 1500-02-29", "standard", 0, "1500-02-29T00:00:00"},
        {"d since -0001-12-31", "365_day", 0, "-0001-12-31T00:00:00"},
        {"months since 1960-01-31", "standard", 1, "1960-02-29T00:00:00"},
        {"months since 1960-01", "360", 13.5, "1961-02-16T00:00:00"},
        {"years since 1850", "standard", 150, "2000-01-01T00:00:00"},
        {"days since 20000131", "", 0.33333334, "2000-01-31T08:00:00"},
        {"days since 1582-10-10", "standard", 0, NULL},
        {"days since 2001-02-29", "standard", 0, NULL},
        {"days since 2000-13-01", "standard", 0, NULL},
        {"days since 2000-01-01 junk", "standard", 0, NULL},
        {"days since", "standard", 0, NULL},
        {"fortnights since 2000-01-01", "standard", 0, NULL},
        {"days since 2000-01-01", "standard", 9.97e36, NULL},
        {"days since 2000-01-01", "standard", NAN, NULL},
        {"years since 2000-01-01", "standard", 9e7, NULL},
    };
    for (int i = 0; i < CS_COUNT(CASES); i++) {
        cs_calendar calendar;
        cs_time_units units;
        cs_time time;
        char text[CS_TIME_TEXT];
        assert_true(cs_calendar_from_name(CASES[i].calendar, &calendar));
        bool ok = cs_time_units_parse(CASES[i].units, calendar, &units) &&
                  cs_time_decode(&units, CASES[i].value, &time);
        assert_string_equal(ok ? cs_time_text(time, text) : CASES[i].units,
                            CASES[i].expected ? CASES[i].expected : CASES[i].units);
    }
}

static void texts_lead_back_to_their_times_in_order(void **state) {
    (void)state;
    cs_random random = {.key = 1};
    for (int i = 0; i < 20000; i++) {
        cs_time time = {cs_random_below(&random, 200000000000) - 100000000000, 1 + i % (CS_CALENDARS - 1)},
                again;
        char text[CS_TIME_TEXT];
        assert_true(cs_time_parse(cs_time_text(time, text), time.calendar, &again));
        assert_int_equal(again.seconds, time.seconds);
    }
    cs_time leap, thirty;
    assert_true(cs_time_parse("2000-03-01", CS_CALENDAR_STANDARD, &leap));
    assert_true(cs_time_parse("2000-03-02", CS_CALENDAR_360_DAY, &thirty));
    assert_true(thirty.seconds < leap.seconds && cs_time_compare(thirty, leap) > 0);
    assert_true(cs_time_compare((cs_time){0}, leap) < 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(units_as_people_write_them),
                                       cmocka_unit_test(texts_lead_back_to_their_times_in_order)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
