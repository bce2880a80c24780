// The table of file formats, and telling them apart.
#ifndef CS_IO_FORMAT_FORMATS_H
#define CS_IO_FORMAT_FORMATS_H

#include "io/format/header.h"

// By its content. NULL, with what it is instead, if it has none of them.
const cs_file_format *cs_format_of(const cs_store *store, cs_error *error);

// Whether a file or folder has one of the formats; whether its name says that it should.
bool cs_looks_like_data(const char *path);
bool cs_name_looks_like_data(const char *name);

#endif
