// A text file that is written piece by piece and appears whole or not at all.
#ifndef CS_IO_OUTPUT_STREAM_H
#define CS_IO_OUTPUT_STREAM_H

#include "io/file/files.h"

#include <stdio.h>

typedef struct {
    FILE *out;
    cs_replacement replacement;
} cs_stream;

// Opens FOLDER/NAME, or NAME if `folder` is NULL.
bool cs_stream_open(cs_stream *stream, const char *folder, const char *name, cs_error *error);

// Keeps the file if `ok` and all writes succeeded. Safe after a failed open, and on a zeroed stream.
bool cs_stream_close(cs_stream *stream, bool ok, cs_error *error);

#endif
