// Reads the probabilities that climseg-predict has left in mask files.
#ifndef CS_IO_OUTPUT_MASK_PROBABILITIES_H
#define CS_IO_OUTPUT_MASK_PROBABILITIES_H

#include "core/base/error.h"
#include "core/geo/grid.h"

// Keeps the last file open, since netCDF loses some memory with each that it opens. It starts as zeros.
typedef struct {
    char *path; // or NULL
    bool is_open;
    int id, reads;
} cs_probability_reader;

// Overwrites `probabilities` (classes, height, width) from a file with this grid. `found` says whether it has
// them, for that many classes.
bool cs_probabilities_read(cs_probability_reader *reader, const char *path, const cs_grid *grid, int step,
                           int classes, float *probabilities, bool *found, cs_error *error);
void cs_probability_reader_close(cs_probability_reader *reader);

#endif
