// The passes over the series, in rounds of one step a rank. In the first, the ranks find the patches and rank
// 0 links them. In the last, when it is known which tracks are events, rank 0 hands the patches out again to
// be measured. --min-wind needs one between. All that grows with the series waits on disk.
#ifndef CS_EVENTS_PASSES_H
#define CS_EVENTS_PASSES_H

#include "src/events/job.h"

// Fills the catalogue's events and sightings, and the sums. Collective, with the same outcome on all ranks.
bool cs_run_passes(cs_tracking *job, cs_error *error);

#endif
