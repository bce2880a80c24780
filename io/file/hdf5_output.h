// HDF5 files that are too large to build in memory. HDF5 does not survive a failed write: the file can no
// longer be closed, and later calls crash on it. So it writes through a driver that hides failures from it.
#ifndef CS_IO_FILE_HDF5_OUTPUT_H
#define CS_IO_FILE_HDF5_OUTPUT_H

#include <hdf5.h>

// Both return a negative id on failure. Until the file is closed, `*failure` gets the errno value of the
// first failure of the disk, after which nothing more is written. The caller holds the HDF5 lock.
hid_t cs_hdf5_output_create(const char *path, int *failure);
hid_t cs_hdf5_output_reopen(const char *path, int *failure);

#endif
