# shellcheck shell=bash
# Lets Open MPI's mpiexec start ranks as MPICH's does: for any user, on any number of cores, unbound, and quietly.
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
export PRTE_MCA_rmaps_default_mapping_policy=slot:oversubscribe PRTE_MCA_hwloc_default_binding_policy=none
export PRTE_MCA_prte_execute_quiet=1
