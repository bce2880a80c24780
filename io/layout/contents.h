// What a layout finds in a file: a grid, times, and a cs_plane for each channel and for the labels.
#ifndef CS_IO_LAYOUT_CONTENTS_H
#define CS_IO_LAYOUT_CONTENTS_H

#include "core/base/memory.h"
#include "core/geo/calendar.h"
#include "io/field/limits.h"
#include "io/field/plausibility.h"
#include "io/layout/plane.h"

typedef enum {
    CS_PLAIN,
    CS_OFFER,    // also fill `offered`
    CS_OPTIONAL, // a channel that the file lacks is no error, and reads as missing values
} cs_source_detail;

typedef struct {
    bool absent;
    cs_plane plane;                  // its array is NULL for a channel that is absent or comes from the grid
    char name[CS_CHANNEL_NAME_SIZE]; // as asked for
    char origin[CS_CHANNEL_NAME_SIZE]; // what the file calls it: "tcwv", "u@850"
    char units[CS_CHANNEL_NAME_SIZE];  // after conversion
    bool units_assumed;                // from its name alone
    cs_plausible plausible;
    int position; // on an HDF5 file's channel axis; -1 in NetCDF
} cs_source_channel;

// Values for each channel of an HDF5 file, given once or for each step.
typedef struct {
    float *values; // (steps or 1, stored_channels, entries); NULL if the file has none
    bool per_step;
} cs_channel_table;

typedef struct cs_source {
    cs_source_detail detail;
    const char *layout; // "HDF5 pair", "NetCDF-4", ...
    cs_grid grid;
    int steps;
    cs_time *times;
    int *forecast_steps; // (steps): start x leads + lead, where they run along two axes; else NULL
    int leads;
    int channel_count;
    cs_source_channel *channels;
    int label_sets;
    cs_plane *labels;   // one for each set
    char *label_origin; // how they were made, if the file says; else NULL
    char *matches;      // a line for each channel that came from another name, level or unit
    char *not_offered; // with CS_OFFER: the variables that `offered` lacks, wholly or in part, parted by ", "
    char *inventory;   // the file's variables, parted by ", "
    cs_channels *offered; // with CS_OFFER: all that it holds, under CAM5's names where they fit

    int stored_channels;
    cs_channel_table ranges;  // min, max
    cs_channel_table packing; // scale, offset

    cs_store store, label_store;
    cs_array **arrays;
    int array_count;
    cs_chunk_cache *cache; // NULL unless its chunks span steps
    bool owns_cache;
    double cache_bytes, kept_share; // as in cs_chunk_cache_prepare
} cs_source;

// A zeroed array that the source owns.
cs_array *cs_source_new_array(cs_source *source);
// Refuses sizes beyond the limits before anything is allocated, then makes room for the times and labels.
bool cs_source_set_size(cs_source *source, int64_t height, int64_t width, int64_t steps, int64_t label_sets,
                        cs_error *error);

// The min and max of a row of statistics: (min, max), (min, max, mean, std) or (mean, max, min, std).
void cs_range_of_statistics(const double *entries, int count, int64_t stride, float *min, float *max);

// For data-X.h5, the path of labels-X.h5 beside it, which the caller frees; else NULL.
char *cs_labels_companion(const char *path);

#endif
