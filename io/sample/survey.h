// What must be known of the data before step 1. Collective calls span the dataset's whole world, share
// the samples out among the ranks, and give every rank the same outcome.
#ifndef CS_IO_SAMPLE_SURVEY_H
#define CS_IO_SAMPLE_SURVEY_H

#include "core/networks/network.h"
#include "io/sample/split.h"

// Min and max from options.stats_path, else from a stats.h5 beside the data, else from `training`.
// `origin` gets a few words on which it was. Collective.
enum { CS_ORIGIN_SIZE = 512 };
bool cs_survey_normalization(cs_dataset *dataset, const cs_subset *training, cs_normalization *range,
                             char origin[CS_ORIGIN_SIZE], cs_error *error);

// The means and deviations of `training`. Collective, and the dataset must have a world.
bool cs_survey_standardization(cs_dataset *dataset, const cs_subset *training, cs_normalization *range,
                               cs_error *error);

// Counts the pixels of each class, which also finds any label outside the classes. It reads no file that
// the index of a stats.h5 covers. Collective.
bool cs_survey_labels(cs_dataset *dataset, const cs_subset *subset, int64_t pixels[CS_MAX_CLASSES],
                      cs_error *error);

// Adds the labels of each class to `pixels`. Not collective.
void cs_count_classes(const uint8_t *labels, int64_t count, int classes, int64_t *pixels);

// What a model records of its training data.
typedef struct {
    cs_channels channels;
    char units[CS_MAX_CHANNELS][CS_CHANNEL_NAME_SIZE]; // "" where unknown
    cs_normalization range;
    double lat_spacing, lon_spacing; // degrees; 0 where unknown
    int64_t step_seconds;            // between the steps of a window; 0 without one
} cs_data_profile;

void cs_dataset_profile(const cs_dataset *dataset, const cs_normalization *range, cs_data_profile *profile);

// Warns, with the remedy, where the first sample has other units than the model's or lies far outside its
// range; and of a very different spacing, unless the caller `regrids`. Returns the number of warnings.
// Not collective: call it on one rank.
int cs_warn_if_unlike(cs_dataset *dataset, const cs_data_profile *model, bool regrids);
// The same, for a caller that has found the range of a sample itself. `seen` may be NULL.
int cs_warn_if_seen_unlike(const cs_dataset *dataset, const cs_data_profile *model,
                           const cs_normalization *seen, bool regrids);

#endif
