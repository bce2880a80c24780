// HDF5 without file locks or error stacks, and the lock that keeps threads out of it and of netCDF.
#ifndef CS_IO_FILE_HDF5_H
#define CS_IO_FILE_HDF5_H

#include "core/base/error.h"

#include <hdf5.h>
#include <stdint.h>

// For a program's start, before MPI and any thread: no file locks, no shutdown at exit, and silence from
// netCDF.
void cs_hdf5_take_over(void);

// Every HDF5 or netCDF call in the process is made under this lock, since reader threads may be running.
// A thread may take it again while it holds it. The functions below take it themselves. In the
// library, HDF5's error handler is the host's again once it is let go.
void cs_hdf5_lock(void);
void cs_hdf5_unlock(void);

// The errno value, or 0, of a read error that may pass and has failed an HDF5 call of this thread since the
// last time. It tells "absent" from "unreadable just now".
int cs_hdf5_take_passing_errno(void);

// Returns a negative id on failure, with the path and the cause in `error`.
hid_t cs_hdf5_open(const char *path, cs_error *error); // to read

// A file built in memory, which a full disk cannot leave stuck inside HDF5. cs_hdf5_save closes it and, if
// `filled`, replaces `path` with it atomically; otherwise it returns false and keeps `error`.
hid_t cs_hdf5_create_in_memory(cs_error *error);
bool cs_hdf5_save(hid_t file, bool filled, const char *path, cs_error *error);

// Closes an id of any kind, and ignores a negative one. False if closing failed, as on a full disk.
bool cs_hdf5_close(hid_t id);

// Under the lock. It keeps to the oldest format, as HDF5 2's own would stamp every group with the time.
hid_t cs_hdf5_access_for_writing(void);

// The helpers below return false for "absent, of another kind or size, or unreadable" and leave the message
// to the caller. `object` is a path from `base`, "." for itself. Writers make the groups on the way.

bool cs_hdf5_exists(hid_t base, const char *object);

enum { CS_HDF5_MAX_RANK = 8 };
// The rank of a dataset, with its sizes in `shape`; -1 if there is none or its rank is larger.
int cs_hdf5_shape(hid_t base, const char *object, int64_t shape[CS_HDF5_MAX_RANK]);

// A whole dataset of exactly `count` values, converted to `type` (H5T_NATIVE_FLOAT, ...).
bool cs_hdf5_read(hid_t base, const char *object, hid_t type, int64_t count, void *values);
bool cs_hdf5_write(hid_t base, const char *object, hid_t type, int rank, const int64_t *shape,
                   const void *values);

// A list of exactly `count` texts, each in a cell of `size` bytes that ends with a NUL.
bool cs_hdf5_read_texts(hid_t base, const char *object, int64_t count, size_t size, char *cells);
bool cs_hdf5_write_texts(hid_t base, const char *object, int64_t count, size_t size, const char *cells);

// Attributes. A count of 1 writes a scalar. Reading gives the number of values, or -1 if above `capacity`.
int cs_hdf5_read_attribute(hid_t base, const char *object, const char *name, hid_t type, int capacity,
                           void *values);
bool cs_hdf5_write_attribute(hid_t base, const char *object, const char *name, hid_t type, int count,
                             const void *values);
// Of fixed or variable length, up to 1 MiB. The caller frees it; NULL if there is none.
char *cs_hdf5_read_text_attribute(hid_t base, const char *object, const char *name);
bool cs_hdf5_write_text_attribute(hid_t base, const char *object, const char *name, const char *text);

// IEEE half precision, little-endian. The caller closes it.
hid_t cs_hdf5_float16_type(void);

#endif
