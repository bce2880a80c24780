#include "core/base/threads.h"

#include "core/base/numeric.h"

#include <omp.h>
#include <stdlib.h>

// So many decode faster than memory and PCIe can carry their samples.
enum { MOST_WORKERS = 16 };

void cs_allowed_cores(cpu_set_t *cores) {
    CPU_ZERO(cores);
    // With OMP_PROC_BIND the main thread is already bound to one place, so ask OpenMP for them all.
    for (int place = 0; place < omp_get_num_places(); place++) {
        int ids[CPU_SETSIZE], count = omp_get_place_num_procs(place);
        if (count > CPU_SETSIZE)
            continue;
        omp_get_place_proc_ids(place, ids);
        for (int i = 0; i < count; i++)
            CPU_SET(ids[i], cores);
    }
    if (CPU_COUNT(cores) == 0)
        sched_getaffinity(0, sizeof *cores, cores);
}

int cs_threads_start(int cores) {
    const char *chosen = getenv("OMP_NUM_THREADS");
    if (!chosen || !*chosen)
        omp_set_num_threads(cores);
    return omp_get_max_threads();
}

int cs_worker_threads(int cores, bool feeds_device) {
    return CS_MIN(feeds_device ? cores : 1 + cores / 16, MOST_WORKERS);
}
