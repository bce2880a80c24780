// Keeps a second job from the files that this one writes, and never for a job that has died. Jobs that write
// different files may share a folder, as those of a Slurm array do. One rank makes these calls.
//
// A job lists its names in a file .claim-PID-XXXXXX-HOST in the folder, and then reads the other such files.
// Of two jobs, at least one therefore sees the other, with or without file locks. A lock only tells quickly
// whether the other lives. Since many file systems refuse locks or keep them within one node, a job also
// rewrites its file every second, and a newcomer from elsewhere watches whether it changes.
#ifndef CS_IO_FILE_CLAIM_H
#define CS_IO_FILE_CLAIM_H

#include "core/base/error.h"

#include <stdint.h>

// All that a job has claimed. It starts as zeros.
typedef struct {
    struct cs_claim *first;
} cs_claims;

// Makes the folder, which --`option` named, and claims these names in it. Fails if it cannot be written, or
// if another job has one of them.
bool cs_claim_names(cs_claims *claims, const char *folder, const char *const *names, int64_t count,
                    const char *option, cs_error *error);
// The same for the file that `path` leads to. A device or pipe needs no claim.
bool cs_claim_file(cs_claims *claims, const char *path, const char *option, cs_error *error);

void cs_claims_release(cs_claims *claims);

#endif
