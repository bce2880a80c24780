// Steps that lie in two files, as when a month's file ends with the first step of the next. Files with all
// the same times are something else: the members of an ensemble, or the work of several labellers.
#ifndef CS_IO_ARCHIVE_REPEATS_H
#define CS_IO_ARCHIVE_REPEATS_H

#include "io/archive/entries.h"

// A file, with the times of its first and last step.
typedef struct {
    const cs_data_file *file;
    cs_time first, last;
} cs_dated_file;

// `samples` are those that the file's `first_sample` counts among.
cs_dated_file cs_dated_file_of(const cs_data_file *file, const cs_sample *samples);

// Whether two names differ in their numbers alone, as those of members and labellers do.
bool cs_names_are_siblings(const char *a, const char *b);
// For two files that have a time in common: whether it is one step twice. It is if their other times differ,
// or if one is a copy of the other.
bool cs_files_repeat(cs_dated_file a, cs_dated_file b);

// The indices of the samples in time order, their own order breaking ties. The caller frees them.
int64_t *cs_order_by_time(const cs_sample *samples, int64_t count);
// Sets `repeated` in the samples that repeat one of an earlier file, and returns their number.
int64_t cs_mark_repeats(const cs_data_file *files, cs_sample *samples, int64_t count);

#endif
