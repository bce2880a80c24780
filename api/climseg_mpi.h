/* climseg inside a simulation whose ranks each hold a band of latitudes. */
#ifndef CLIMSEG_MPI_H
#define CLIMSEG_MPI_H

#include "climseg.h"

#include <mpi.h>

#ifdef __cplusplus
extern "C" {
#endif

/* As climseg_open, but this call and the model's climseg_bind, climseg_predict and climseg_close are
 * collective over `comm`, and give all its ranks the same status. Rank 0 reads the files. Any level of thread
 * support will do. Close the model before MPI_Finalize.
 *
 * Each rank binds its own rows with their latitudes, and gets the results for those. The bands may differ in
 * height and be in any order, but each has at least one row and all the longitudes, and no two overlap. */
climseg_status climseg_mpi_open(climseg_model **model, MPI_Comm comm, const char *const *paths,
                                const char *const *options, climseg_log *log, void *context);

/* The same with Fortran's handle of a communicator. */
climseg_status climseg_mpi_open_fortran(climseg_model **model, MPI_Fint comm, const char *const *paths,
                                        const char *const *options, climseg_log *log, void *context);

#ifdef __cplusplus
}
#endif

#endif
