#include "io/file/hdf5_output.h"

#include "core/base/memory.h"
#include "core/base/numeric.h"
#include "io/file/files.h"
#include "io/file/hdf5.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct {
    int *failure;
} driver_settings;

typedef struct {
    H5FD_t base; // first, as HDF5 asks
    int descriptor, *failure;
    haddr_t allocated, size;
} output;

static void note_failure(int *failure) {
    if (!*failure)
        *failure = errno;
}

static H5FD_t *open_output(const char *path, unsigned flags, hid_t access, haddr_t most) {
    (void)most;
    const driver_settings *settings = H5Pget_driver_info(access);
    const int descriptor = open(path,
                                O_RDWR | O_CLOEXEC | (flags & H5F_ACC_CREAT ? O_CREAT : 0) |
                                    (flags & H5F_ACC_TRUNC ? O_TRUNC : 0),
                                0666);
    struct stat status;
    if (descriptor >= 0 && fstat(descriptor, &status) == 0) {
        output *self = cs_alloc(1, sizeof *self);
        *self =
            (output){.descriptor = descriptor, .failure = settings->failure, .size = (haddr_t)status.st_size};
        return &self->base;
    }
    // HDF5 first tries whether a new file exists.
    if (errno != ENOENT || flags & H5F_ACC_CREAT)
        note_failure(settings->failure);
    if (descriptor >= 0)
        close(descriptor);
    return NULL;
}

static herr_t close_output(H5FD_t *file) {
    output *self = (output *)file;
    if (close(self->descriptor) != 0)
        note_failure(self->failure);
    free(self);
    return 0;
}

static herr_t name_features(const H5FD_t *file, unsigned long *features) {
    (void)file;
    *features = H5FD_FEAT_AGGREGATE_METADATA | H5FD_FEAT_ACCUMULATE_METADATA | H5FD_FEAT_DATA_SIEVE |
                H5FD_FEAT_AGGREGATE_SMALLDATA;
    return 0;
}

static haddr_t get_allocated(const H5FD_t *file, H5FD_mem_t kind) {
    (void)kind;
    return ((const output *)file)->allocated;
}

static herr_t set_allocated(H5FD_t *file, H5FD_mem_t kind, haddr_t end) {
    (void)kind;
    ((output *)file)->allocated = end;
    return 0;
}

static haddr_t get_size(const H5FD_t *file, H5FD_mem_t kind) {
    (void)kind;
    return ((const output *)file)->size;
}

static herr_t read_bytes(H5FD_t *file, H5FD_mem_t kind, hid_t transfer, haddr_t at, size_t size,
                         void *bytes) {
    (void)kind, (void)transfer;
    output *self = (output *)file;
    memset(bytes, 0, size);
    ssize_t count = 1;
    for (size_t done = 0; done < size && count != 0; done += (size_t)CS_MAX(count, 0)) {
        count = pread(self->descriptor, (char *)bytes + done, size - done, (off_t)(at + done));
        if (count < 0 && errno != EINTR) {
            note_failure(self->failure);
            return -1;
        }
    }
    return 0;
}

static herr_t write_bytes(H5FD_t *file, H5FD_mem_t kind, hid_t transfer, haddr_t at, size_t size,
                          const void *bytes) {
    (void)kind, (void)transfer;
    output *self = (output *)file;
    if (!*self->failure && !cs_write_all_at(self->descriptor, bytes, size, (int64_t)at))
        note_failure(self->failure);
    self->size = CS_MAX(self->size, at + size);
    return 0;
}

static herr_t fit_size(H5FD_t *file, hid_t transfer, hbool_t closing) {
    (void)transfer, (void)closing;
    output *self = (output *)file;
    if (!*self->failure && self->size != self->allocated &&
        ftruncate(self->descriptor, (off_t)self->allocated) != 0)
        note_failure(self->failure);
    self->size = self->allocated;
    return 0;
}

static const H5FD_class_t DRIVER = {
#ifdef H5FD_CLASS_VERSION
    .version = H5FD_CLASS_VERSION,
    .value = H5_VFD_RESERVED, // the first that is free for private use
#endif
    .name = "climseg",
    .maxaddr = INT64_MAX,
    .fc_degree = H5F_CLOSE_WEAK,
    .fapl_size = sizeof(driver_settings),
    .open = open_output,
    .close = close_output,
    .query = name_features,
    .get_eoa = get_allocated,
    .set_eoa = set_allocated,
    .get_eof = get_size,
    .read = read_bytes,
    .write = write_bytes,
    .truncate = fit_size,
    .fl_map = H5FD_FLMAP_DICHOTOMY};

static hid_t open_through_driver(const char *path, bool creates, driver_settings settings) {
    static hid_t driver = -1;
    if (driver < 0)
        driver = H5FDregister(&DRIVER);
    hid_t access = cs_hdf5_access_for_writing(), file = -1;
    if (H5Pset_driver(access, driver, &settings) >= 0)
        file = creates ? H5Fcreate(path, H5F_ACC_TRUNC, H5P_DEFAULT, access)
                       : H5Fopen(path, H5F_ACC_RDWR, access);
    H5Pclose(access);
    return file;
}

hid_t cs_hdf5_output_create(const char *path, int *failure) {
    return open_through_driver(path, true, (driver_settings){failure});
}

hid_t cs_hdf5_output_reopen(const char *path, int *failure) {
    return open_through_driver(path, false, (driver_settings){failure});
}
