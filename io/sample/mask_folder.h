// A folder of masks as a whole.
#ifndef CS_IO_SAMPLE_MASK_FOLDER_H
#define CS_IO_SAMPLE_MASK_FOLDER_H

#include "io/file/claim.h"
#include "io/sample/dataset.h"

// Claims the names of the dataset's masks in --output. Fails if two files would get the same. On one rank.
bool cs_claim_masks(cs_claims *claims, const cs_dataset *dataset, const char *output, cs_error *error);

// On rank 0, the identity of the model that made the masks, which the caller frees. NULL if they name none,
// or with a warning if they differ. `used` has a flag for each file, or is NULL for all. Collective.
char *cs_model_of_masks(const cs_dataset *masks, const bool *used);

#endif
