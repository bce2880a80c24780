// Links patches from step to step. Patches of one class that share a pixel in successive steps are of one
// track, so tracks that split or merge are one. Only the last step is in memory.
#ifndef CS_EVENTS_LINKER_H
#define CS_EVENTS_LINKER_H

#include "src/events/patches.h"

typedef struct {
    int64_t class_id, first_step, last_step;
    int64_t splits, merges; // a patch with n successors splits n - 1 times; merges likewise
    int64_t joined;         // an older track that this is part of, or itself
    int64_t event;          // set by the reader of the finished tracks
} cs_track;

typedef struct {
    cs_spool tracks; // of cs_track, in the order of their births
    cs_patches *previous;
} cs_linker;

// Sets the patches' owners to their tracks, and takes the patches, which last until the next call.
void cs_linker_add(cs_linker *linker, cs_patches *patches, int64_t step, bool continues);
void cs_linker_free(cs_linker *linker);

#endif
