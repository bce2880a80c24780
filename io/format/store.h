// An open file of samples, with the handles that the libraries have of it.
#ifndef CS_IO_FORMAT_STORE_H
#define CS_IO_FORMAT_STORE_H

#include "io/file/hdf5.h"

#include <mpi.h>
#include <time.h>

// An open file, or the folder of a Zarr store. Whatever is not in use is negative, or MPI_FILE_NULL.
typedef struct {
    char *path;
    int64_t size;
    struct timespec modified; // when it was opened
    bool is_folder;
    int descriptor;
    MPI_File parallel; // used instead of the descriptor for a merged file
    hid_t hdf5;
    int netcdf;
    const struct cs_memory_data *memory; // borrowed; where there is no file, else NULL
} cs_store;

// Opens the descriptor. Close the store even after a failure.
bool cs_store_open(cs_store *store, const char *path, cs_error *error);
cs_store cs_store_of_memory(const struct cs_memory_data *memory, const char *name);
// Whether the file has these bytes at this offset.
bool cs_store_has_signature(const cs_store *store, int64_t offset, const char *signature);
// Reads through MPI-IO from now on, where MPI runs and admits threads.
void cs_store_use_mpi_io(cs_store *store);
// Fails if the file at its path is no longer as it was opened. It passes for one that is all zeros.
bool cs_store_check_unchanged(const cs_store *store, cs_error *error);
void cs_store_fail_changed(const cs_store *store, cs_error *error);
// Also takes one that is all zeros.
void cs_store_close(cs_store *store);

#endif
