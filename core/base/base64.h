// Bytes within a text: a picture in a page, a path that is not UTF-8 in YAML, or a number in Zarr.
#ifndef CS_CORE_BASE_BASE64_H
#define CS_CORE_BASE_BASE64_H

#include <stdio.h>

void cs_write_base64(FILE *out, const void *bytes, size_t count);

// What `digits` stand for, which the caller frees. NULL if they are not base64.
char *cs_base64_decode(const char *digits, size_t *bytes);
// The same, and NULL also if they hold a zero byte.
char *cs_base64_to_text(const char *digits);

#endif
