// Finding where an HDF5 dataset's bytes lie, and how they are coded.
#ifndef CS_IO_FORMAT_HDF5_ARRAY_H
#define CS_IO_FORMAT_HDF5_ARRAY_H

#include "io/format/cf_encoding.h"

// Locates a dataset of the store's HDF5 file. Close the array even after a failure.
bool cs_array_open_hdf5(cs_array *array, const cs_store *store, const char *name, cs_error *error);

// Fails if an object in the root group is of a format that this HDF5 does not know. The lock is held.
bool cs_hdf5_check_formats(const cs_store *store, cs_error *error);

// The fill value that a dataset was made with; NaN if it has none, or 0, which HDF5 gives anyway and which is
// no mark. The lock is held.
double cs_hdf5_fill_property(hid_t dataset);
// From the attributes and the fill value of an array that is open. It may correct the array's element.
bool cs_hdf5_encoding(cs_array *array, cs_encoding *encoding, cs_error *error);

#endif
