// Finding where an HDF5 dataset's bytes lie, and how they are coded.
#ifndef CS_IO_LAYOUT_HDF5_ARRAY_H
#define CS_IO_LAYOUT_HDF5_ARRAY_H

#include "io/layout/array.h"

// Locates a dataset of the store's HDF5 file. Close the array even after a failure.
bool cs_array_open_hdf5(cs_array *array, const cs_store *store, const char *name, cs_error *error);

#endif
