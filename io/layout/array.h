// An array in a file, fetched tile by tile. The libraries only say where its bytes lie; reading and
// inflating them happens outside their lock, so any number of threads may fetch from one array.
#ifndef CS_IO_LAYOUT_ARRAY_H
#define CS_IO_LAYOUT_ARRAY_H

#include "io/layout/codec.h"
#include "io/layout/store.h"

typedef enum {
    CS_ELEMENT_INT8,
    CS_ELEMENT_UINT8,
    CS_ELEMENT_INT16,
    CS_ELEMENT_UINT16,
    CS_ELEMENT_INT32,
    CS_ELEMENT_UINT32,
    CS_ELEMENT_INT64,
    CS_ELEMENT_UINT64,
    CS_ELEMENT_FLOAT16,
    CS_ELEMENT_FLOAT32,
    CS_ELEMENT_FLOAT64,
} cs_element;

int cs_element_size(cs_element element);

typedef enum {
    CS_CONTIGUOUS,     // at `offset`
    CS_CHUNKED,        // plain, or shuffled and compressed
    CS_THROUGH_HDF5,   // other filters and storage, which the library has to read
    CS_THROUGH_NETCDF, // whatever could not be located
} cs_storage;

typedef struct {
    const cs_store *store;
    char name[288];
    int rank;
    int64_t shape[CS_HDF5_MAX_RANK];
    cs_element element;
    bool swapped; // its byte order is not this machine's
    cs_storage storage;

    int64_t offset, record_bytes;    // contiguous: the first byte, and the stride of axis 0 if it has gaps
    int64_t chunk[CS_HDF5_MAX_RANK]; // zeros if it has none
    bool shuffled;
    cs_codec codec;  // applied after the shuffle
    bool few_chunks; // so that asking HDF5 for a chunk's address is quick
    hid_t dataset, type;
    int variable; // netCDF's
} cs_array;

// Also takes one that is all zeros.
void cs_array_close(cs_array *array);

// A dense box of an array's elements, in this machine's byte order, and the memory for fetching it.
typedef struct {
    int64_t start[CS_HDF5_MAX_RANK], count[CS_HDF5_MAX_RANK];
    char *values;
    int64_t bytes_read; // summed over the fetches
    char *spare;
    size_t values_capacity, spare_capacity;
    cs_decompressor decompressor;
} cs_tile;

// Fills the box `start`, `count`. For a contiguous array that is one run of bytes. For one with chunks it is
// one chunk, and `count` may be cut to the array's edge.
bool cs_array_fetch(const cs_array *array, cs_tile *tile, cs_error *error);
// Fills `box`, which lies within `tile` and has its own room for values.
void cs_tile_copy_box(const cs_array *array, const cs_tile *tile, const cs_tile *box);
void cs_tile_free(cs_tile *tile);

#endif
