#include "io/onnx/pool.h"

#include "core/base/memory.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { SMALL_FILE = 1 << 24 };

void *cs_onnx_keep(cs_onnx_pool *pool, void *block) {
    pool->blocks = cs_grow(pool->blocks, pool->count, sizeof block);
    return pool->blocks[pool->count++] = block;
}

void *cs_onnx_take(cs_onnx_pool *pool, size_t count, size_t size) {
    return cs_onnx_keep(pool, cs_alloc(count, size));
}

void cs_onnx_pool_free(cs_onnx_pool *pool) {
    for (int i = 0; i < pool->count; i++)
        free(pool->blocks[i]);
    free(pool->blocks);
    *pool = (cs_onnx_pool){0};
}

static bool check_part(const cs_onnx_pool *pool, uint64_t length, uint64_t offset, size_t *size,
                       cs_error *error) {
    if (offset > length || *size > length - offset)
        return cs_fail(error, "it is cut short; copy it again");
    *size = *size ? *size : length - offset;
    if (*size > CS_ONNX_MOST_BYTES - pool->bytes_read)
        return cs_fail(error, "it holds over 2 GiB, which is the limit for an ONNX model");
    // The bytes, the parsed message and the parameters each hold the weights once.
    return *size < SMALL_FILE ||
           cs_memory_fits(3.0 * (double)*size, 1, "reading it", "ask for more memory", error);
}

const void *cs_onnx_pool_read(cs_onnx_pool *pool, const char *path, uint64_t offset, size_t *size,
                              cs_error *error) {
    struct stat status;
    FILE *in = cs_file_open(path, "rbe");
    void *bytes = NULL;
    bool ok =
        (in && fstat(fileno(in), &status) == 0) || cs_fail(error, "cannot open it: %s", strerror(errno));
    if (ok && check_part(pool, status.st_size, offset, size, error)) {
        bytes = cs_onnx_take(pool, *size, 1);
        pool->bytes_read += *size;
        ok = (fseeko(in, (off_t)offset, SEEK_SET) == 0 && fread(bytes, 1, *size, in) == *size) ||
             cs_fail(error, "cannot read it: %s", strerror(errno));
    }
    cs_file_close(in);
    return ok ? bytes : NULL;
}
