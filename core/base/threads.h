// Sharing a node's cores among its ranks.
#ifndef CS_CORE_BASE_THREADS_H
#define CS_CORE_BASE_THREADS_H

#include <mpi.h>

// Sets OpenMP's thread count to this rank's share of the cores that it may run on, unless OMP_NUM_THREADS
// names one, and returns it. Collective over the node's ranks.
int cs_threads_share_cores(MPI_Comm node_comm);

#endif
