// What the JSON of a Zarr array says of its values and chunks.
#ifndef CS_IO_FORMAT_ZARR_METADATA_H
#define CS_IO_FORMAT_ZARR_METADATA_H

#include "io/format/array.h"

#include <jansson.h>

// Its axes are in the order of the metadata, and so of the chunks' names.
typedef struct {
    int rank;
    int64_t shape[CS_HDF5_MAX_RANK], chunk[CS_HDF5_MAX_RANK];
    int64_t shard[CS_HDF5_MAX_RANK]; // what one file holds, which is a chunk unless it is `sharded`
    int order[CS_HDF5_MAX_RANK];     // the axes as they lie in a chunk, the slowest first
    bool has_numbers, swapped, shuffled, checksummed;
    cs_element element;
    cs_codec codec;
    double fill; // of a chunk that was never written
    bool sharded, index_first, index_checksummed;
    bool prefixed; // the chunks' names start with c
    char separator;
    char unsupported[128]; // what keeps it from being read, or ""
} cs_zarr_array;

// Python writes NaN, Infinity and integers beyond 64 bits into JSON; they become texts. NULL if it is no
// object.
json_t *cs_zarr_parse_json(const char *text, size_t size);

// False if the metadata is damaged.
bool cs_zarr_describe(const json_t *metadata, int version, cs_zarr_array *array);

#endif
