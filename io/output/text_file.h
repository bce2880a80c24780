// A text file that is written piece by piece and appears whole or not at all.
#ifndef CS_IO_OUTPUT_TEXT_FILE_H
#define CS_IO_OUTPUT_TEXT_FILE_H

#include "io/file/files.h"

#include <stdio.h>

typedef struct {
    FILE *out;
    cs_replacement replacement;
} cs_text_file;

// Opens FOLDER/NAME, or NAME if `folder` is NULL.
bool cs_text_file_open(cs_text_file *stream, const char *folder, const char *name, cs_error *error);

// Whether all writes so far have succeeded.
bool cs_text_file_flush(cs_text_file *stream, cs_error *error);

// Keeps the file if `ok` and all writes succeeded. Safe after a failed open, and on a zeroed stream.
bool cs_text_file_close(cs_text_file *stream, bool ok, cs_error *error);

#endif
