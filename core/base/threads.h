// How many threads a rank runs on its cores.
#ifndef CS_CORE_BASE_THREADS_H
#define CS_CORE_BASE_THREADS_H

#include <sched.h>
#include <stdbool.h>

// The cores that this process may run on.
void cs_allowed_cores(cpu_set_t *cores);

// Sets OpenMP's thread count to `cores`, unless OMP_NUM_THREADS names one, and returns it.
int cs_threads_start(int cores);

// The threads of a stage that reads samples or finishes them. Beside a device they have the cores to
// themselves; otherwise the network needs those.
int cs_worker_threads(int cores, bool feeds_device);

#endif
