// The private part of a dataset, for the files of this folder.
#ifndef CS_IO_SAMPLE_DATASET_STATE_H
#define CS_IO_SAMPLE_DATASET_STATE_H

#include "io/sample/statistics_file.h"

#include <pthread.h>

enum { CS_OPEN_SOURCES = 16 };

struct cs_dataset_state {
    char *stats_path;      // options.stats_path points to it
    bool *counted;         // (files): whether the index has its samples' class counts
    int64_t *class_pixels; // (samples, CS_MAX_CLASSES) of those, on rank 0 of `comm` alone
    cs_index origin;       // of a staged folder; else empty

    pthread_mutex_t mutex; // guards what follows
    struct cs_open_source {
        cs_source *source;
        int64_t file, last_use;
        int users;
    } open[CS_OPEN_SOURCES];
    int64_t uses;
    char *missing_report; // met but not yet printed
    bool missing_reported;
};

// Opens a file, retrying errors that may pass. Returns NULL on failure.
cs_source *cs_dataset_open_source(const cs_dataset *dataset, const char *name, cs_error *error);

// Notes that a sample has missing values.
void cs_dataset_note_missing(cs_dataset *dataset, int64_t sample, int64_t count);

// The min and max that a sample's file states; `stated` is false if it has none.
bool cs_dataset_stated_range(cs_dataset *dataset, int64_t sample, cs_normalization *range, bool *stated,
                             cs_error *error);

// Rows that keep a band of the fields within a few tens of megabytes.
int cs_dataset_band_rows(const cs_dataset *dataset, int64_t sample);

// cs_world_agree, for a dataset that may have no world.
static inline bool cs_dataset_agree(const cs_dataset *dataset, bool ok, cs_error *error) {
    return (!dataset->world || cs_world_agree(dataset->world, ok, error)) && ok;
}

#endif
