// An array in a file, fetched tile by tile. The libraries only say where its bytes lie; reading and
// inflating them happens outside their lock, so any number of threads may fetch from one array.
#ifndef CS_IO_FORMAT_ARRAY_H
#define CS_IO_FORMAT_ARRAY_H

#include "core/base/numeric.h"
#include "io/format/codec.h"
#include "io/format/store.h"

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

// Without arithmetic on subnormal floats, which a thread may be set to flush.
CS_INLINE float cs_from_float16(uint16_t half) {
    int32_t size = half & 0x7fff;
    union {
        int32_t bits;
        float value;
    } normal = {(size << 13) + (size >= 0x7c00 ? 224 << 23 : 112 << 23)};
    float subnormal = (float)size * 0x1p-24F, value = size < 0x400 ? subnormal : normal.value;
    return half & 0x8000 ? -value : value;
}

typedef enum {
    CS_CONTIGUOUS,     // at `offset`
    CS_CHUNKED,        // plain, or shuffled and compressed
    CS_THROUGH_HDF5,   // other filters and storage, which the library has to read
    CS_THROUGH_NETCDF, // whatever could not be located
    CS_THROUGH_FORMAT, // in chunks that its `chunks` fetch
} cs_storage;

typedef struct cs_array cs_array;
typedef struct cs_tile cs_tile;

// How a format gets at the chunks of an array.
typedef struct {
    // Fills the tile, for whose `bytes` there is room.
    bool (*fetch)(const cs_array *array, cs_tile *tile, size_t bytes, cs_error *error);
    // Whether the chunk at this index exists. NULL where all do, or where those that do not have a value.
    bool (*exists)(const cs_array *array, const int64_t *at);
} cs_chunk_access;

struct cs_array {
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
    int group, variable; // netCDF's
    const cs_chunk_access *chunks;
    void *description; // for `chunks`; released with free()
};

// Also takes one that is all zeros.
void cs_array_close(cs_array *array);

// A dense box of an array's elements, in this machine's byte order, and the memory for fetching it.
struct cs_tile {
    int64_t start[CS_HDF5_MAX_RANK], count[CS_HDF5_MAX_RANK];
    char *values;
    int64_t bytes_read; // summed over the fetches
    char *spare;
    size_t values_capacity, spare_capacity;
    cs_decompressor decompressor;
    // What a format keeps from one fetch to the next, and what it belongs to. Released with free().
    void *kept;
    uint64_t kept_key;
};

// Fills the box `start`, `count`. For a contiguous array that is one run of bytes. For one with chunks it is
// one chunk, and `count` may be cut to the array's edge.
bool cs_array_fetch(const cs_array *array, cs_tile *tile, cs_error *error);
// Fills `box`, which lies within `tile` and has its own room for values.
void cs_tile_copy_box(const cs_array *array, const cs_tile *tile, const cs_tile *box);
void cs_tile_free(cs_tile *tile);
// All the values of an array in chunks, as they are stored.
bool cs_array_read_all(const cs_array *array, double *values, cs_error *error);

// For the formats.

// Makes room for so many bytes of `values`, and loses what they held.
bool cs_tile_reserve(const cs_array *array, cs_tile *tile, size_t bytes, cs_error *error);
// Undoes the array's codec and shuffle, which leave `bytes` of the `stored` ones in `values`.
bool cs_tile_unpack(const cs_array *array, cs_tile *tile, size_t stored, size_t bytes, cs_error *error);

#endif
