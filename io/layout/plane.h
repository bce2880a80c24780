// Reading latitude-longitude planes out of arrays: one pass, a tile at a time while it is in the cache,
// converts, unpacks, normalises and turns them into the network's orientation.
#ifndef CS_IO_LAYOUT_PLANE_H
#define CS_IO_LAYOUT_PLANE_H

#include "core/geo/grid.h"
#include "io/field/normalization.h"
#include "io/format/cf_encoding.h"
#include "io/layout/chunk_cache.h"

// How a variable's values become classes, where they are not the classes themselves.
typedef struct {
    int nonzero_class; // of every value but 0; or 0, and then the lists apply
    int count, highest_class;
    float values[CS_ATTRIBUTE_NUMBERS];
    uint8_t classes[CS_ATTRIBUTE_NUMBERS];
} cs_label_codes;

typedef struct {
    const cs_array *array;
    int64_t at[CS_HDF5_MAX_RANK]; // its index on the axes other than these two
    int lat_axis, lon_axis;       // a list of points is one row, along a `lat_axis` that is the array's rank
    int step_axis;                // -1 for none
    int lead_axis;                // of a forecast whose steps run along both; else -1
    int version_axis;             // along which to seek a slice that has the step; else -1
    cs_encoding encoding;
    const cs_label_codes *codes; // borrowed; may be NULL
} cs_plane;

// With no missing values, no packing, and no steps.
cs_plane cs_plane_of(const cs_array *array, int lat_axis, int lon_axis);

// A plane, and where its band of (rows, width) goes: to `fields` or else to `labels`.
typedef struct {
    cs_plane plane;
    float *fields;
    cs_scaling scaling;
    cs_decoded *met; // of the fields; added to
    uint8_t *labels;
    int classes;
} cs_plane_target;

typedef struct {
    const cs_grid *grid;
    int first_row, rows;   // in the network's order
    int64_t bytes;         // added to
    int64_t values;        // of all the fields being read
    cs_chunk_cache *cache; // may be NULL
    double kept_share;     // of the steps in a chunk, as cs_chunk_cache_prepare gave it
} cs_plane_band;

// The bytes that reading its steps in order keeps in a cache; 0 if a tile holds one step only.
double cs_plane_cache_bytes(const cs_plane *plane);

// Planes that share tiles, as channels stored last do, are read together. Reorders `targets`.
bool cs_planes_read(cs_plane_target *targets, int count, cs_plane_band *band, cs_error *error);

#endif
