// Fetching the chunks of a Zarr array from their files or shards. Its description is a cs_zarr_array.
#ifndef CS_IO_FORMAT_ZARR_CHUNKS_H
#define CS_IO_FORMAT_ZARR_CHUNKS_H

#include "io/format/array.h"

extern const cs_chunk_access cs_zarr_chunks;

#endif
