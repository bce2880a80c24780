#include "core/base/launcher.h"

#include "core/base/numeric.h"

#include <mpi.h>
#include <sched.h>
#include <stdlib.h>
#include <unistd.h>

#ifdef OPEN_MPI
#define SLURM_PLUGIN "pmix"
#define OWN_LAUNCHER "mpiexec.openmpi"
#else
#define SLURM_PLUGIN "pmi2"
#define OWN_LAUNCHER "mpiexec.mpich"
#endif

static long environment_number(const char *name) {
    const char *text = getenv(name);
    return text ? strtol(text, NULL, 10) : 0;
}

long cs_launcher_task(void) {
    static const char *const names[] = {"PMI_RANK", "PMIX_RANK", "OMPI_COMM_WORLD_RANK", "SLURM_PROCID"};
    for (int i = 0; i < CS_COUNT(names); i++)
        if (getenv(names[i]))
            return environment_number(names[i]);
    return 0;
}

bool cs_launcher_is_open_mpi(void) {
    return environment_number("OMPI_COMM_WORLD_SIZE") > 0;
}

bool cs_launcher_check_alone(cs_error *error) {
    const long srun = environment_number("SLURM_STEP_NUM_TASKS"), mpich = environment_number("PMI_SIZE"),
               open_mpi = environment_number("OMPI_COMM_WORLD_SIZE");
    // A size of 1 is an mpiexec -n 1 inside a wider step: one rank was meant.
    if (srun > 1 && mpich != 1 && open_mpi != 1)
        return cs_fail(
            error,
            "srun started %ld tasks, but MPI sees each as a job of its own; use srun --mpi=" SLURM_PLUGIN
            ", or the entry of `srun --mpi=list` that suits this MPI library",
            srun);
    return CS_MAX(mpich, open_mpi) <= 1 ||
           cs_fail(error,
                   "%s's mpiexec started %ld tasks, but MPI sees each as a job of its own; "
                   "use the mpiexec of the library that climseg was built with (" OWN_LAUNCHER ")",
                   open_mpi > 1 ? "Open MPI" : "MPICH", CS_MAX(mpich, open_mpi));
}

// A binding that was asked for looks the same as the default, so it is not undone.
void cs_launcher_warn_of_binding(int used) {
    cpu_set_t offered;
    if (!cs_launcher_is_open_mpi() || sched_getaffinity(getppid(), sizeof offered, &offered) != 0)
        return;
    const long wanted =
        environment_number("OMP_NUM_THREADS") * environment_number("OMPI_COMM_WORLD_LOCAL_SIZE");
    if (used < CS_MIN(CPU_COUNT(&offered), wanted > 0 ? wanted : CPU_SETSIZE))
        cs_warn("Open MPI's mpiexec has bound this node's ranks to %d of its %d cores; "
                "give it --bind-to none, or --map-by slot:PE=N for N cores a rank",
                used, CPU_COUNT(&offered));
}
