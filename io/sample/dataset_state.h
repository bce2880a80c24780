// The private part of a dataset, for the files of this folder.
#ifndef CS_IO_SAMPLE_DATASET_STATE_H
#define CS_IO_SAMPLE_DATASET_STATE_H

#include "io/archive/assembly.h"
#include "io/sample/series.h"
#include "io/sample/statistics_file.h"

#include <pthread.h>

struct cs_dataset_state {
    char *stats_path;   // options.stats_path points to it
    const char **paths; // the selection's list
    bool *counted;      // (files): whether the archive's index has its samples' class counts
    bool repeats_reported;
    cs_index origin;        // of a staged folder; else empty
    cs_step_links *links;   // by sample, with a window; else NULL
    cs_chunk_cache *chunks; // for all its files
    _Atomic bool has_holes; // some sample has had missing values

    pthread_mutex_t mutex; // guards what follows
    char *missing_report;  // met but not yet printed
    bool missing_reported;
};

#endif
