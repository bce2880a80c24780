// The memory of one import or export, which is released all at once.
#ifndef CS_IO_ONNX_POOL_H
#define CS_IO_ONNX_POOL_H

#include "core/base/error.h"

#include <stddef.h>
#include <stdint.h>

// Protocol buffers allow no larger message. It also bounds all the files of one model's weights together.
enum { CS_ONNX_MOST_BYTES = INT32_MAX };

// It starts as zeros.
typedef struct {
    void **blocks;
    int count;
    size_t bytes_read;
} cs_onnx_pool;

// Zeroed.
void *cs_onnx_take(cs_onnx_pool *pool, size_t count, size_t size) __attribute__((returns_nonnull));
// Takes over a block from malloc, and returns it.
void *cs_onnx_keep(cs_onnx_pool *pool, void *block);
void cs_onnx_pool_free(cs_onnx_pool *pool);

// `*size` bytes of a file from `offset` on; with a size of 0, the rest of it. The error does not name it.
const void *cs_onnx_pool_read(cs_onnx_pool *pool, const char *path, uint64_t offset, size_t *size,
                              cs_error *error);

#endif
