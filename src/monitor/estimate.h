// A dry run's forecast of a job's time.
#ifndef CS_MONITOR_ESTIMATE_H
#define CS_MONITOR_ESTIMATE_H

#include <stdint.h>

// As hours:minutes:seconds, which Slurm's --time and --max-time both take.
void cs_print_estimate(double seconds, int64_t count, const char *what, int ranks);

#endif
