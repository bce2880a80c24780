// The training and validation sets of a run.
#ifndef CS_TRAIN_DATA_H
#define CS_TRAIN_DATA_H

#include "core/base/numeric.h"
#include "io/model/model.h"
#include "src/train/augment.h"
#include "src/train/feed.h"

typedef struct {
    cs_dataset *datasets[2];      // the second only for --datadir-validation
    cs_feed training, validation; // `validation` stays zeroed where no set is named
    cs_model_split split;
    int height, width; // of the training samples, before any crop
    int validation_height, validation_width;
    cs_augmentation augmentation;
} cs_train_data;

// All of these are collective, and all ranks get the same outcome.

// Lists the files and checks their headers. `data` must stay where it is.
// cs_train_data_close is safe after a failure, and on zeroed data.
bool cs_train_data_open(cs_train_data *data, const cs_train_settings *settings, const cs_placement *placement,
                        cs_error *error);
void cs_train_data_close(cs_train_data *data);

// Counts the class frequencies if the settings ask for that. With `check`, reads all labels in any case, so
// that a bad one is found before step 1.
bool cs_train_data_survey_labels(cs_train_data *data, cs_train_settings *settings, bool check,
                                 cs_error *error);

// The range that a fresh run starts with, and a few words on where it is from.
bool cs_train_data_find_range(cs_train_data *data, const cs_train_settings *settings, cs_normalization *range,
                              char origin[CS_ORIGIN_SIZE], cs_error *error);

// The rest are not collective.

// Over all pools.
int64_t cs_train_data_validation_count(const cs_train_data *data);

// Starts reading the next `steps` steps of epoch `epoch`, from the sampler's position.
void cs_train_data_start_epoch(cs_train_data *data, const cs_train_settings *settings, int64_t epoch,
                               int64_t steps, const cs_normalization *range);

// Connects the training feed to a band of the (cropped) samples.
bool cs_train_data_connect(cs_train_data *data, const cs_train_settings *settings, int first_row, int rows,
                           const cs_backend *backend, cs_error *error);

#endif
