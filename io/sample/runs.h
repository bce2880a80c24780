// Which run of an ensemble, or which labeller, a file belongs to, as far as names tell.
#ifndef CS_IO_SAMPLE_RUNS_H
#define CS_IO_SAMPLE_RUNS_H

#include "io/archive/entries.h"

// A key for each file, equal for those of one run; the caller frees them. Files with all the same times are
// different runs, so the words and numbers in which their names differ name the run, in all the names. So
// does what follows the time in data-YYYY-MM-DD-SS-R.
uint64_t *cs_run_keys(const cs_data_file *files, int64_t file_count, const cs_sample *samples);

#endif
