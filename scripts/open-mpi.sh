# shellcheck shell=bash
# Lets Open MPI's mpiexec start ranks on this machine as MPICH's does: for any user, in any number, and unbound.
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
export PRTE_MCA_rmaps_default_mapping_policy=slot:oversubscribe PRTE_MCA_hwloc_default_binding_policy=none
export OMPI_MCA_btl_tcp_if_include=lo
