// Builds a text in memory with stdio. Like core/base/memory.h, it ends the job where memory runs out.
#ifndef CS_CORE_BASE_TEXT_STREAM_H
#define CS_CORE_BASE_TEXT_STREAM_H

#include "core/base/memory.h"

#include <stdio.h>

typedef struct {
    FILE *file;
    char *text;
    size_t size; // of the text, once closed
} cs_text_stream;

// `stream` must stay where it is until it is closed.
FILE *cs_text_stream_open(cs_text_stream *stream) CS_NEVER_NULL;

// Returns all that was written, with a 0 after it. The caller frees it.
char *cs_text_stream_close(cs_text_stream *stream) CS_NEVER_NULL;

#endif
