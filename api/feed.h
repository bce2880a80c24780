// From the bound arrays to the fields that the network takes.
#ifndef CS_API_FEED_H
#define CS_API_FEED_H

#include "api/model.h"

// Fills the model's `fields` with a step and its window, on the ranks that run the network. Collective, with
// one outcome.
bool cs_feed_step(climseg_model *model, int64_t step, cs_error *error);

#endif
