// What a layout finds in a file: a grid, times, and a cs_plane for each channel and for the labels.
#ifndef CS_IO_LAYOUT_CONTENTS_H
#define CS_IO_LAYOUT_CONTENTS_H

#include "core/base/memory.h"
#include "core/geo/calendar.h"
#include "io/field/limits.h"
#include "io/field/plausibility.h"
#include "io/format/header.h"
#include "io/layout/mesh.h"
#include "io/layout/plane.h"
#include "io/layout/reading.h"
#include "io/layout/run.h"

typedef enum {
    CS_PLAIN,
    CS_OFFER,    // also fill `offered`
    CS_OPTIONAL, // a channel that the file lacks is no error, and reads as missing values
    CS_PROBE,    // only tell which channels it has, and how well they match; nothing can be read
} cs_source_detail;

// The pressure of each level is `pascals` + `share` x the surface pressure.
typedef struct {
    int axis, count;
    bool follows_ground; // some share is not 0
    struct cs_level {
        double pascals, share;
    } levels[];
} cs_levels;

typedef struct {
    bool absent;
    bool lacks_level;                // it is absent, but a variable without a level may be it
    int mismatch;                    // 0 for the very name, and more for an alias or a standard name
    cs_plane plane;                  // its array is NULL for a channel that is absent or comes from the grid
    char name[CS_CHANNEL_NAME_SIZE]; // as asked for
    char origin[CS_CHANNEL_NAME_SIZE]; // what the file calls it: "tcwv", "u@850"
    char units[CS_CHANNEL_NAME_SIZE];  // after conversion
    bool units_assumed;                // from its name alone
    cs_plausible plausible;
    int position;           // on an HDF5 file's channel axis; else -1
    cs_levels *levels;      // of a column; else NULL
    double *summed_seconds; // (steps) of a sum over time; else NULL
    bool as_rate;           // such a sum is read as divided by them
    bool grid_relative;     // a component along the mesh's x or y, and not eastward or northward
} cs_source_channel;

// Values for each channel of an HDF5 file, given once or for each step.
typedef struct {
    float *values; // (steps or 1, stored_channels, entries); NULL if the file has none
    bool per_step;
} cs_channel_table;

typedef struct cs_source {
    cs_source_detail detail;
    bool depends_on_channels; // other channels might give it other steps, or another grid
    cs_reading reading;
    const char *layout; // "HDF5 pair", "NetCDF-4", ...
    cs_model_run run;
    cs_grid grid;
    cs_mesh *mesh;           // which it is remapped from, or NULL
    cs_plane mesh_places[2]; // latitudes and longitudes; they have arrays only if the mesh moves
    // The dimensions that its steps, rows and columns run along as they are stored; "" where none does.
    char dimensions[3][CS_VARIABLE_NAME_SIZE];
    int steps;
    cs_time *times;
    cs_interval *intervals; // (steps), or NULL
    int *stored_steps;      // (steps): start x leads + lead, unless they are stored in order; else NULL
    int leads;
    int channel_count;
    cs_source_channel *channels;
    int label_sets;
    cs_plane *labels; // one for each set
    cs_label_codes label_codes;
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

// The plane with its indices for this step.
cs_plane cs_plane_at_step(const cs_source *source, cs_plane plane, int step);

// The min and max of a row of statistics: (min, max), (min, max, mean, std) or (mean, max, min, std).
void cs_range_of_statistics(const double *entries, int count, int64_t stride, float *min, float *max);

// For data-X.h5, the path of labels-X.h5 beside it, which the caller frees; else NULL.
char *cs_labels_companion(const char *path);

#endif
