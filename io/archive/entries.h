// What is known of a file of samples, and of one sample, without reading values.
#ifndef CS_IO_ARCHIVE_ENTRIES_H
#define CS_IO_ARCHIVE_ENTRIES_H

#include "core/geo/calendar.h"
#include "io/file/identity.h"
#include "io/layout/run.h"

// Of int64_t alone, so that MPI can carry it. All zeros is unknown.
typedef struct {
    cs_file_identity data;
    cs_file_identity labels; // of a pair; else zeros
} cs_data_identity;

// Of int64_t alone, likewise.
typedef struct {
    int64_t kind; // equal for files with the same variables, levels and units
    int64_t depends_on_channels, remapped;
    cs_model_run run;
} cs_file_traits;

typedef struct {
    char *name;            // within the dataset's folder
    int64_t first_sample;  // its samples follow each other
    int steps;             // how many of them
    int height, width;     // as the network sees it; files may differ
    int label_sets;        // 0 without labels
    int64_t size, changed; // bytes, and seconds since 1970; with those of a pair's labels
    cs_data_identity identity;
    cs_file_traits traits;
    char *stem; // X of its mask X.mask.nc; NULL in a stored index
} cs_data_file;

typedef struct {
    int file, step; // an index into `files`; the time step within that file
    cs_time time;
    bool repeated; // an earlier file has this step too
    cs_interval interval;
} cs_sample;

#endif
