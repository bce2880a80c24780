// Which data a user has named.
#ifndef CS_IO_ARCHIVE_SELECTION_H
#define CS_IO_ARCHIVE_SELECTION_H

#include "core/geo/calendar.h"
#include "io/layout/reading.h"

// The texts are borrowed, and must outlive whatever is opened with it.
typedef struct {
    int count;
    const char *const *paths; // files and folders
    bool recursive;
    const char *start, *end; // NULL for no limit
    cs_reading reading;
} cs_selection;

#define CS_ONE_PATH(path) (&(cs_selection){1, .paths = (const char *const[]){path}})

// The dates of a selection, in whichever calendar is asked for. It starts as zeros but for `selection`.
typedef struct {
    const cs_selection *selection;
    bool parsed[CS_CALENDARS];
    int64_t first[CS_CALENDARS], last[CS_CALENDARS];
} cs_dates;

// A date without a time of day stands for that whole day, and a month or a year for all of it. Fails as wrong
// usage if the limits are no dates of the time's calendar, or it has none.
bool cs_dates_hold(cs_dates *dates, cs_time time, bool *held, cs_error *error);

#endif
