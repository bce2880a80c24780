// The name of an input's mask.
#ifndef CS_IO_ARCHIVE_MASK_NAME_H
#define CS_IO_ARCHIVE_MASK_NAME_H

#include <stdbool.h>

#define CS_MASK_SUFFIX ".mask.nc"

// "X" of "X.h5", "X.nc" or "X.mask.nc". The caller frees it.
char *cs_mask_stem(const char *name);

// Whether the name ends with CS_MASK_SUFFIX.
bool cs_is_mask_name(const char *name);

#endif
