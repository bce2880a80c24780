// The settings that shape a run's result, as lines of "name: value", which a checkpoint keeps.
#ifndef CS_TRAIN_FINGERPRINT_H
#define CS_TRAIN_FINGERPRINT_H

#include "src/train/settings.h"

// `stats` is the range from --stats, or NULL. The caller frees the text.
char *cs_fingerprint(const cs_train_settings *settings, const cs_options *options, int64_t training_samples,
                     const cs_grid *regridded, const cs_normalization *stats);

// "lr was 0.1 and is now 0.2, ...", to be freed, or NULL if they agree. Only names that both have count, so a
// later release may add some.
char *cs_fingerprint_differences(const char *before, const char *now);

// What --resume force must start anew if it has changed.
typedef enum { CS_FINGERPRINT_OPTIMIZER, CS_FINGERPRINT_INPUT } cs_fingerprint_aspect;
bool cs_fingerprint_differs(const char *before, const char *now, cs_fingerprint_aspect aspect);

// That of a run from before there was a choice is the channel's minimum.
cs_missing_rule cs_fingerprint_missing_rule(const char *fingerprint);

#endif
