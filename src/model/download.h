// Files whose content is known beforehand, from the network or from disk. Nothing here is collective.
#ifndef CS_MODEL_DOWNLOAD_H
#define CS_MODEL_DOWNLOAD_H

#include "core/base/error.h"

#include <stddef.h>

typedef struct {
    const char *name;
    size_t bytes;
    const char *sha256; // in small hexadecimal digits
} cs_known_file;

// Returns the file's bytes, which the caller frees; NULL unless exactly those arrive within `seconds`. The
// error gives the cause, but no remedy.
void *cs_download(const char *url, const cs_known_file *file, double seconds, cs_error *error);

bool cs_holds_known_file(const char *path, const cs_known_file *file);

#endif
