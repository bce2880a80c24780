// The tensors and channels of a model whose weights are borrowed. It may be a bare HDF5 file with /weights.
#ifndef CS_IO_MODEL_DONOR_H
#define CS_IO_MODEL_DONOR_H

#include "io/model/model.h"

typedef struct {
    cs_model model; // of a file from climseg, only `info`, and zeros if it has none
    hid_t file;     // or negative, for another program's format
} cs_donor;

// Closing is safe after a failure.
bool cs_donor_open(cs_donor *donor, const char *path, cs_error *error);
void cs_donor_close(cs_donor *donor);

// Returns the tensor's rank, or -1 if there is none of that name.
int cs_donor_shape(const cs_donor *donor, const char *name, int64_t shape[CS_HDF5_MAX_RANK]);
// Fails unless they are `count` finite numbers.
bool cs_donor_read(const cs_donor *donor, const char *name, size_t count, float *values);

#endif
