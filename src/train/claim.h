// Keeps a second job out of a folder, and never for a job that has died. One rank makes these calls.
//
// The file .claim in the folder is locked where the file system allows it. Since many refuse locks or keep
// them within one node, the holder also rewrites the file every second, and a newcomer from elsewhere
// watches whether it changes.
#ifndef CS_TRAIN_CLAIM_H
#define CS_TRAIN_CLAIM_H

#include "core/base/error.h"

typedef struct cs_claim cs_claim;

// Makes the folder, which --`option` named. Returns NULL if it cannot be written or is in use.
cs_claim *cs_claim_take(const char *folder, const char *option, cs_error *error);

// Takes NULL.
void cs_claim_release(cs_claim *claim);

#endif
