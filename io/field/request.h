// What to read of one sample, and where to put it.
#ifndef CS_IO_FIELD_REQUEST_H
#define CS_IO_FIELD_REQUEST_H

#include "io/field/normalization.h"

// Rows run south to north and columns as in cs_grid, whatever the file's order.
typedef struct {
    int first_row, rows; // a band of latitude; rows = 0 stands for the whole sample
    float *fields;       // (channels, rows, width), overwritten; NULL reads none
    uint8_t *labels;     // (rows, width), overwritten with a class or CS_UNLABELLED; NULL reads none
    int label_set;       // from 0; cs_dataset_read adds the dataset's `label_id` to it
    // NULL gives physical values in the channel's units, with NaN for what is missing or not finite.
    const cs_normalization *normalization;
    bool allow_absurd; // leaves judging the values to the caller

    // (channels), overwritten with the seconds over which each is a sum, or 0; NULL for none.
    double *summed_seconds;

    // Results, added to what they hold.
    int64_t missing;   // field values
    int64_t uncovered; // field values that are NaN as well, because they lie beyond the edge of a mesh
    int64_t bytes;     // read from the file
} cs_request;

#endif
