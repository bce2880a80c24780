// Bytes within a text: a picture in a page, or a path that is not UTF-8 in YAML.
#ifndef CS_IO_OUTPUT_BASE64_H
#define CS_IO_OUTPUT_BASE64_H

#include <stdio.h>

void cs_write_base64(FILE *out, const void *bytes, size_t count);

// The text that `digits` stand for, which the caller frees. NULL if they are not base64, or hold a zero byte.
char *cs_base64_to_text(const char *digits);

#endif
