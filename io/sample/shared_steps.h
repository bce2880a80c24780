// The steps that several windows of one list need. The first reader to want a step reads it, and it is kept,
// if there is room, until the last has taken it. So a list in time order keeps about one window.
#ifndef CS_IO_SAMPLE_SHARED_STEPS_H
#define CS_IO_SAMPLE_SHARED_STEPS_H

#include "io/sample/cache.h"

#include <stdbool.h>

typedef struct cs_shared_steps cs_shared_steps;

// For steps of at most `most_pixels` a channel, of which it keeps at most `room`.
cs_shared_steps *cs_shared_steps_create(int64_t samples, int channels, size_t most_pixels, int64_t room);
// Takes NULL.
void cs_shared_steps_destroy(cs_shared_steps *self);

// Before a list, while no reader runs: forgets all, and then notes each time that a step will be wanted.
void cs_shared_steps_clear(cs_shared_steps *self);
void cs_shared_steps_expect(cs_shared_steps *self, int64_t sample);

// Any thread. Fills the arrays of `band`, with `pixels` a channel, and waits for a reader that is at it.
// After false the caller is that reader, and must call cs_shared_steps_give before it wants another step.
bool cs_shared_steps_take(cs_shared_steps *self, int64_t sample, const cs_cached *band, size_t pixels);
// `band` is NULL if there is nothing to keep.
void cs_shared_steps_give(cs_shared_steps *self, int64_t sample, const cs_cached *band, size_t pixels);

#endif
