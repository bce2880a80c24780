// What a user says of the files, where they do not say it themselves.
#ifndef CS_IO_LAYOUT_READING_H
#define CS_IO_LAYOUT_READING_H

#include "io/field/channels.h"

// All zeros is nothing. The texts are borrowed.
typedef struct {
    const char *labels; // "VARIABLE" or "VARIABLE=CLASS"
    const char *mesh;   // a file with the places of the points
    cs_assignments assignments;
    const struct cs_memory_data *memory; // the library's arrays, in the place of any file; else NULL
} cs_reading;

#endif
