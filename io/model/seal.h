// A checksum of a whole HDF5 file, in a last line that HDF5 ignores. It is checked before HDF5, which can
// crash on damaged bytes, sees the file.
#ifndef CS_IO_MODEL_SEAL_H
#define CS_IO_MODEL_SEAL_H

#include "io/file/hdf5.h"

// Closes a file from cs_hdf5_create_in_memory and, if `filled`, replaces `path` with it, sealed.
bool cs_seal_save(hid_t file, bool filled, const char *path, cs_error *error);

// cs_hdf5_open for a file whose seal is right, or which has none unless one is `required`.
hid_t cs_seal_open(const char *path, bool required, cs_error *error);

#endif
