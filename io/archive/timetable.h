// Finding the steps of some files by time. Times of different calendars meet where their dates do.
#ifndef CS_IO_ARCHIVE_TIMETABLE_H
#define CS_IO_ARCHIVE_TIMETABLE_H

#include "io/archive/entries.h"

typedef struct {
    int64_t count;
    const cs_sample **steps; // in time order, their own order breaking ties; released with free()
    cs_interval longest;     // to either side
} cs_timetable;

// Of the steps that have times, in the files that are `chosen`, or with NULL in all.
cs_timetable cs_timetable_of(const cs_data_file *files, int64_t file_count, const cs_sample *samples,
                             const bool *chosen);

// The steps first..end-1 are all that may hold the time.
void cs_timetable_near(const cs_timetable *table, cs_time time, int64_t *first, int64_t *end);

// How well a step stands for a time, 0 being best: an instant at that time, then ever longer intervals that
// hold it, and last those that end with it.
enum { CS_NO_FIT = -1 };
int64_t cs_fit_of(const cs_sample *step, cs_time time);

// Whether the span of a file's `count` steps meets that of one of the table's files.
bool cs_timetable_meets(const cs_timetable *table, const cs_sample *steps, int count);

#endif
