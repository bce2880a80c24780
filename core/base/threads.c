#include "core/base/threads.h"

#include "core/base/numeric.h"
#include "core/base/world.h"

#include <omp.h>
#include <sched.h>
#include <stdlib.h>

static void allowed_cores(cpu_set_t *cores) {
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

int cs_threads_share_cores(MPI_Comm node_comm) {
    // A core that n ranks may use counts 1/n for each: right for bound, unbound and socket-bound ranks.
    cpu_set_t cores;
    allowed_cores(&cores);
    int claims[CPU_SETSIZE];
    for (int core = 0; core < CPU_SETSIZE; core++)
        claims[core] = CPU_ISSET(core, &cores) != 0;
    cs_allreduce(claims, CPU_SETSIZE, MPI_INT, MPI_SUM, node_comm);
    double share = 1e-6;
    for (int core = 0; core < CPU_SETSIZE; core++)
        share += CPU_ISSET(core, &cores) ? 1.0 / claims[core] : 0;

    const char *slurm = getenv("SLURM_CPUS_PER_TASK");
    long granted = slurm ? strtol(slurm, NULL, 10) : 0;
    if (granted > 0)
        share = CS_MIN(share, (double)granted);
    const char *chosen = getenv("OMP_NUM_THREADS");
    if (!chosen || !*chosen)
        omp_set_num_threads(CS_MAX((int)share, 1));
    return omp_get_max_threads();
}
