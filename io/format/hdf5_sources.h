// Datasets that keep their values in other files: virtual ones, and those with external storage. HDF5 reads
// a source that is gone or short as fill values, without a word. The lock is held.
#ifndef CS_IO_FORMAT_HDF5_SOURCES_H
#define CS_IO_FORMAT_HDF5_SOURCES_H

#include "io/format/store.h"

#define CS_KEEP_TOGETHER "keep the files together, or write whole samples with climseg-data import"

// Fails unless every source of the dataset is there. `name` is for the message.
bool cs_hdf5_find_sources(hid_t dataset, const cs_store *store, const char *name, cs_error *error);

#endif
