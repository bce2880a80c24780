// What started the ranks, and how that goes wrong.
#ifndef CS_CORE_BASE_LAUNCHER_H
#define CS_CORE_BASE_LAUNCHER_H

#include "core/base/error.h"

// This task's number as its launcher tells it, without MPI.
long cs_launcher_task(void);

// Whether Open MPI's mpiexec started this task.
bool cs_launcher_is_open_mpi(void);

// For a task that MPI takes to be alone: fails if its launcher started others beside it.
bool cs_launcher_check_alone(cs_error *error);

// `used` is how many cores this node's ranks may run on together.
void cs_launcher_warn_of_binding(int used);

#endif
