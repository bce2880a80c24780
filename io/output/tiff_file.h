// Masks as a TIFF with a page a time step: north up, a byte a pixel that holds the class, with a palette.
#ifndef CS_IO_OUTPUT_TIFF_FILE_H
#define CS_IO_OUTPUT_TIFF_FILE_H

#include "core/base/error.h"

#include <stdint.h>

typedef struct cs_tiff_file cs_tiff_file;

// Returns NULL on failure. The file gets its name only when it is closed.
cs_tiff_file *cs_tiff_file_create(const char *path, int height, int width, int pages, cs_error *error);

// `mask` is (height, width) from south to north.
bool cs_tiff_file_add(cs_tiff_file *file, const uint8_t *mask, const char *page_name, cs_error *error);

// Keeps the file if `ok`. Takes NULL.
bool cs_tiff_file_close(cs_tiff_file *file, bool ok, cs_error *error);

#endif
