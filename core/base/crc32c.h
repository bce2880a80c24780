// The Castagnoli checksum, which Zarr's shards and TensorBoard's records carry.
#ifndef CS_CORE_BASE_CRC32C_H
#define CS_CORE_BASE_CRC32C_H

#include <stddef.h>
#include <stdint.h>

uint32_t cs_crc32c(const void *bytes, size_t size);

#endif
