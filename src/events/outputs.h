// The files and the closing lines of climseg-events. Rank 0 makes this call.
#ifndef CS_EVENTS_OUTPUTS_H
#define CS_EVENTS_OUTPUTS_H

#include "src/events/job.h"

// The earlier outputs go only when all the new ones are written.
bool cs_events_write_outputs(cs_tracking *job, cs_error *error);

#endif
