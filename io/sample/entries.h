// What is known of a file of samples, and of one sample, without reading values.
#ifndef CS_IO_SAMPLE_ENTRIES_H
#define CS_IO_SAMPLE_ENTRIES_H

#include "core/geo/calendar.h"
#include "io/file/identity.h"

// Of int64_t alone, so that MPI can carry it. All zeros is unknown.
typedef struct {
    cs_file_identity data;
    cs_file_identity labels; // of a pair; else zeros
} cs_data_identity;

typedef struct {
    char *name;            // within the dataset's folder
    int64_t first_sample;  // its samples follow each other
    int steps;             // how many of them
    int height, width;     // as the network sees it; files may differ
    int label_sets;        // 0 without labels
    int64_t size, changed; // bytes, and seconds since 1970; with those of a pair's labels
    cs_data_identity identity;
} cs_data_file;

typedef struct {
    int file, step; // an index into `files`; the time step within that file
    cs_time time;
    bool repeated; // an earlier file has this step too
} cs_sample;

#endif
