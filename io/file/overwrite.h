// What may be replaced without --overwrite: an empty file, and what the same kind of command has written,
// which it can make again. Nothing here is collective.
#ifndef CS_IO_FILE_OVERWRITE_H
#define CS_IO_FILE_OVERWRITE_H

#include "core/base/error.h"

// Whether writing to `path` would replace any bytes.
bool cs_holds_content(const char *path);

// Fails with "PATH `why`; ... or add --overwrite", where `why` is such as "was not written by climseg-eval".
bool cs_refuse_to_replace(const char *path, const char *why, cs_error *error);

// Whether `marker` stands in the file's first kilobytes.
bool cs_file_has_marker(const char *path, const char *marker);

// Passes if `path` holds nothing, or has the marker of the `kind` of text ("a table of climseg-eval") that is
// to be written.
bool cs_check_text_output(const char *path, const char *marker, const char *kind, cs_error *error);

// The folder that holds the file, as an absolute path without links, or "". The caller frees it.
char *cs_real_folder(const char *path);
// Whether `earlier`, which an output has recorded of its input, still exists and is not the folder `now`.
bool cs_is_another_folder(const char *earlier, const char *now);

#endif
