// The field behind a picture's outlines.
#ifndef CS_IO_OUTPUT_BACKDROP_H
#define CS_IO_OUTPUT_BACKDROP_H

#include "io/sample/dataset.h"

typedef struct {
    float *values; // (height, width), or NULL where the file has no field to show
    char *label;   // with the units
} cs_backdrop;

// What a colour bar says of a channel. The caller frees it.
char *cs_field_label(const char *name, const char *units);

// Water vapour if the sample's file has it, else the dataset's first channel. Not collective.
bool cs_backdrop_read(cs_backdrop *backdrop, cs_dataset *dataset, int64_t sample, cs_error *error);
void cs_backdrop_free(cs_backdrop *backdrop);

#endif
