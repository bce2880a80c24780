// Arrays in a caller's memory, as one more format.
#ifndef CS_IO_FORMAT_MEMORY_H
#define CS_IO_FORMAT_MEMORY_H

#include "io/format/header.h"

// What messages call them, in the place of a path.
#define CS_MEMORY_NAME "the data"

typedef struct cs_memory_variable {
    char *name; // "" for the attributes of the whole
    int rank;
    char *dimensions[CS_HDF5_MAX_RANK];
    int64_t shape[CS_HDF5_MAX_RANK], strides[CS_HDF5_MAX_RANK]; // the second in bytes
    cs_element element;
    const char *values; // borrowed; NULL if they come from the data's `read`
    char **attributes;  // name, value, name, value, ..., NULL
} cs_memory_variable;

typedef struct cs_memory_data {
    int count;
    cs_memory_variable *variables;
    // Fills `values` with a dense box of a variable.
    bool (*read)(void *context, int variable, const int64_t *start, const int64_t *count, void *values);
    void *context;
} cs_memory_data;

// For a store that has `memory`.
extern const cs_file_format cs_memory_format;

#endif
