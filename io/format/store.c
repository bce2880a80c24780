#include "io/format/store.h"

#include "core/base/memory.h"
#include "io/file/files.h"

#include <errno.h>
#include <fcntl.h>
#include <netcdf.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

bool cs_store_open(cs_store *store, const char *path, cs_error *error) {
    *store = (cs_store){.path = cs_copy_text(path), .parallel = MPI_FILE_NULL, .hdf5 = -1, .netcdf = -1};
    store->descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK); // a named pipe must not hang us
    struct stat status;
    if (store->descriptor < 0 || fstat(store->descriptor, &status) != 0)
        return cs_fail(error, "%s: cannot open it: %s; check the path, its permissions and where links lead",
                       path, strerror(errno));
    store->is_folder = S_ISDIR(status.st_mode);
    if (!S_ISREG(status.st_mode) && !store->is_folder)
        return cs_fail(error, "%s: it is not a regular file; name an HDF5, NetCDF or GRIB file", path);
    store->size = status.st_size;
    store->modified = status.st_mtim;
    return true;
}

cs_store cs_store_of_memory(const struct cs_memory_data *memory, const char *name) {
    return (cs_store){.path = cs_copy_text(name),
                      .descriptor = -1,
                      .parallel = MPI_FILE_NULL,
                      .hdf5 = -1,
                      .netcdf = -1,
                      .memory = memory};
}

bool cs_store_has_signature(const cs_store *store, int64_t offset, const char *signature) {
    char found[32];
    const size_t length = strlen(signature);
    return !store->is_folder && pread(store->descriptor, found, length, offset) == (ssize_t)length &&
           memcmp(found, signature, length) == 0;
}

void cs_store_fail_changed(const cs_store *store, cs_error *error) {
    cs_error_set(error, CS_EXIT_FAILED,
                 "%s: it has changed or gone during this run; run again once nothing writes to it",
                 store->path);
}

bool cs_store_check_unchanged(const cs_store *store, cs_error *error) {
    if (!store->path || store->memory)
        return true;
    struct stat now;
    bool found = stat(store->path, &now) == 0;
    if (!found && cs_errno_may_pass(errno))
        return cs_fail(error, "%s: cannot read it: %s; check the file system", store->path, strerror(errno));
    if (found && now.st_size == store->size && now.st_mtim.tv_sec == store->modified.tv_sec &&
        now.st_mtim.tv_nsec == store->modified.tv_nsec)
        return true;
    cs_store_fail_changed(store, error);
    return false;
}

void cs_store_use_mpi_io(cs_store *store) {
    int started, finished, support = MPI_THREAD_SINGLE;
    MPI_Initialized(&started);
    MPI_Finalized(&finished);
    if (started && !finished)
        MPI_Query_thread(&support);
    // ROMIO would take what precedes a colon for the name of a file system.
    if (support != MPI_THREAD_MULTIPLE || strchr(store->path, ':'))
        return;
    cs_hdf5_lock(); // opening is collective over MPI_COMM_SELF, so threads take turns
    if (MPI_File_open(MPI_COMM_SELF, store->path, MPI_MODE_RDONLY, MPI_INFO_NULL, &store->parallel) !=
        MPI_SUCCESS)
        store->parallel = MPI_FILE_NULL;
    cs_hdf5_unlock();
}

static void close_file(cs_store *store) {
    cs_hdf5_lock();
    if (store->parallel != MPI_FILE_NULL)
        MPI_File_close(&store->parallel);
    cs_hdf5_close(store->hdf5);
    if (store->netcdf >= 0)
        nc_close(store->netcdf);
    cs_hdf5_unlock();
    if (store->descriptor >= 0)
        close(store->descriptor);
}

void cs_store_close(cs_store *store) {
    if (store->path && !store->memory)
        close_file(store);
    free(store->path);
    *store = (cs_store){0};
}
