// A model's description in an open HDF5 file: the root's attributes, /channels and /normalization.
#ifndef CS_IO_MODEL_METADATA_H
#define CS_IO_MODEL_METADATA_H

#include "io/file/hdf5.h"
#include "io/model/model.h"

bool cs_metadata_write(hid_t file, const cs_model_info *info);

// Overwrites `info` with values that are all within their limits. The error does not name the file.
bool cs_metadata_read(hid_t file, cs_model_info *info, cs_error *error);

#endif
