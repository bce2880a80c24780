// A checksum of a whole HDF5 file, in a last line that HDF5 ignores. It is checked before HDF5, which can
// crash on damaged bytes, sees the file.
#ifndef CS_IO_MODEL_CHECKSUM_H
#define CS_IO_MODEL_CHECKSUM_H

#include "io/file/hdf5.h"

// Closes a file from cs_hdf5_create_in_memory and, if `filled`, replaces `path` with it and its checksum.
bool cs_save_with_checksum(hid_t file, bool filled, const char *path, cs_error *error);

// cs_hdf5_open for a file whose checksum is right, or which has none unless one is `required`.
hid_t cs_open_checked(const char *path, bool required, cs_error *error);

#endif
