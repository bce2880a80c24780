// Times in the calendars of the CF conventions.
#ifndef CS_CORE_GEO_CALENDAR_H
#define CS_CORE_GEO_CALENDAR_H

#include <stdbool.h>
#include <stdint.h>

// Stored in indexes by number: add to the end only.
typedef enum {
    CS_NO_TIME,           // the sample's time is not known
    CS_CALENDAR_STANDARD, // Julian until 1582-10-04, Gregorian from 1582-10-15
    CS_CALENDAR_PROLEPTIC,
    CS_CALENDAR_JULIAN,
    CS_CALENDAR_NOLEAP,
    CS_CALENDAR_ALL_LEAP,
    CS_CALENDAR_360_DAY,
    CS_CALENDARS,
} cs_calendar;

// All zeros is an unknown time.
typedef struct {
    int64_t seconds; // since 1970-01-01 00:00:00 of its own calendar
    cs_calendar calendar;
} cs_time;

// The seconds that a mean or a sum reaches to either side of its time. Zeros for an instant.
typedef struct {
    int32_t before, after;
} cs_interval;

// The units attribute that goes with cs_time's seconds.
#define CS_TIME_UNITS "seconds since 1970-01-01 00:00:00"

typedef struct {
    int year, month, day, hour, minute, second; // the year before 1 is 0
} cs_date;

// The CF name; "none" for CS_NO_TIME.
const char *cs_calendar_name(cs_calendar calendar);
// Takes every CF spelling, in any letter case; "" is the standard calendar.
bool cs_calendar_from_name(const char *name, cs_calendar *calendar);

// False if the calendar has no such date, or the year is beyond +-999999.
bool cs_time_from_date(cs_calendar calendar, cs_date date, cs_time *time);
cs_date cs_time_date(cs_time time);
// Equal for the times of one date, and one more for the next.
int64_t cs_time_day(cs_time time);
// Orders by date and time of day, so that it also serves across calendars. Unknown times come first.
int cs_time_compare(cs_time a, cs_time b);

// "2011-06-01T03:00:00", or "" for an unknown time. Returns `text`.
enum { CS_TIME_TEXT = 32 };
char *cs_time_text(cs_time time, char text[CS_TIME_TEXT]);

// Reads "2011-6-1", "2011-06-01 03:00", "2011-06-01T03:00:00.0Z", "... -6:00", "20110601" and the like.
bool cs_time_parse(const char *text, cs_calendar calendar, cs_time *time);
// From "data-YYYY-MM-DD-SS-R" anywhere in a name; SS counts 3 hours. An unknown time if it is not there.
cs_time cs_time_from_name(const char *name);

// A units attribute such as "hours since 1900-01-01".
typedef struct {
    cs_time origin;
    double unit_seconds; // 0 for months and years, which are counted on the calendar
    int unit_months;
    bool date_digits; // CDO's "day as %Y%m%d.%f"
} cs_time_units;

bool cs_time_units_parse(const char *text, cs_calendar calendar, cs_time_units *units);
// The length of a unit such as "hours"; 0 if it is none, or has no fixed length.
double cs_duration_unit_seconds(const char *text);
// To the nearest second. False for a value that is not finite or leaves the range of years.
bool cs_time_decode(const cs_time_units *units, double value, cs_time *time);

#endif
