// Means and sums over intervals of time.
#ifndef CS_IO_LAYOUT_CF_INTERVALS_H
#define CS_IO_LAYOUT_CF_INTERVALS_H

#include "io/layout/contents.h"

// Gives the source its intervals, if the variable of its times has bounds and its fields are not instants.
void cs_cf_read_intervals(cs_source *source, const cs_header *file, int times);

// Whether each step of a variable is a sum over an interval.
bool cs_cf_is_sum(const cs_header *file, int variable);
// The length of that interval at each of the source's steps, which the caller frees. `assumed` is set if the
// file does not state it.
double *cs_cf_summed_seconds(const cs_source *source, const cs_header *file, int variable, bool *assumed);

#endif
