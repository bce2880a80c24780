// The private part of a dataset, for the files of this folder.
#ifndef CS_IO_SAMPLE_DATASET_STATE_H
#define CS_IO_SAMPLE_DATASET_STATE_H

#include "io/sample/series.h"
#include "io/sample/statistics_file.h"

#include <pthread.h>

enum { CS_OPEN_SOURCES = 16 };

struct cs_dataset_state {
    char *stats_path;      // options.stats_path points to it
    bool *counted;         // (files): whether the index has its samples' class counts
    int64_t *class_pixels; // (samples, CS_MAX_CLASSES) of those, on rank 0 of `comm` alone
    bool repeats_reported;
    cs_index origin;        // of a staged folder; else empty
    cs_step_links *links;   // by sample, with a window; else NULL
    cs_chunk_cache *chunks; // for all its files
    _Atomic bool has_holes; // some sample has had missing values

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

#endif
