#include "io/output/mask_chunks.h"

#include "core/base/memory.h"
#include "core/base/numeric.h"
#include "core/base/world.h"

#include <libdeflate.h>
#include <stdlib.h>
#include <string.h>

// Zeros take as long to deflate as anything else. So the ids, which are wide and mostly 0, go in narrow bands
// of latitude, of which the many empty ones are deflated once.
enum { CHUNK_POINTS = 1 << 20, ID_BANDS = 36, LEAST_ID_POINTS = 1 << 12 };

int cs_mask_chunk_rows(const cs_grid *grid, cs_mask_variable variable) {
    int rows = CS_MIN(grid->height, CS_CEIL_DIV(CHUNK_POINTS, grid->file_width));
    int band = CS_MAX(grid->height / ID_BANDS, CS_CEIL_DIV(LEAST_ID_POINTS, grid->file_width));
    return variable == CS_MASK_EVENT_IDS ? CS_MIN(rows, band) : rows;
}

static void shuffle_words(const uint8_t *from, size_t count, uint8_t *to) {
#pragma omp simd
    for (size_t i = 0; i < count; i++) {
        to[i] = from[4 * i];
        to[count + i] = from[4 * i + 1];
        to[2 * count + i] = from[4 * i + 2];
        to[3 * count + i] = from[4 * i + 3];
    }
}

static void add_chunk(cs_mask_chunks *chunks, struct libdeflate_compressor *deflater, const void *chunk,
                      size_t bytes) {
    const size_t room = libdeflate_zlib_compress_bound(deflater, bytes);
    chunks->data = cs_resize(chunks->data, chunks->bytes + sizeof(uint64_t) + room, 1);
    char *end = chunks->data + chunks->bytes;
    const uint64_t length = libdeflate_zlib_compress(deflater, chunk, bytes, end + sizeof length, room);
    memcpy(end, &length, sizeof length);
    chunks->bytes += sizeof length + length;
}

static void repeat_chunk(cs_mask_chunks *chunks, size_t offset) {
    size_t end = offset, bytes;
    cs_mask_chunks_next(chunks, &end, &bytes);
    chunks->data = cs_resize(chunks->data, chunks->bytes + end - offset, 1);
    memcpy(chunks->data + chunks->bytes, chunks->data + offset, end - offset);
    chunks->bytes += end - offset;
}

void cs_mask_chunks_add(cs_mask_chunks *chunks, const cs_grid *grid, cs_mask_variable variable,
                        const void *planes, int count) {
    const int value_size = variable == CS_MASK_CLASSES ? 1 : 4;
    struct libdeflate_compressor *deflater = libdeflate_alloc_compressor(CS_MASK_DEFLATE_LEVEL);
    if (!deflater)
        cs_abort(&(cs_error){CS_EXIT_FAILED, "out of memory; give the job more memory"});
    const size_t row_bytes = (size_t)grid->file_width * value_size, plane_bytes = grid->height * row_bytes;
    const size_t chunk_bytes = cs_mask_chunk_rows(grid, variable) * row_bytes;
    // HDF5 stores the last chunk whole too.
    const size_t padded_bytes = CS_ROUND_UP(plane_bytes, chunk_bytes);
    uint8_t *ordered = cs_resize(NULL, padded_bytes + chunk_bytes, 1), *shuffled = ordered + padded_bytes;
    memset(ordered + plane_bytes, 0, padded_bytes - plane_bytes);
    size_t first_empty = SIZE_MAX;
    for (size_t plane = 0; plane < (size_t)count; plane++) {
        cs_grid_to_file_order(grid, (const char *)planes + plane * grid->height * grid->width * value_size,
                              value_size, ordered);
        for (const uint8_t *chunk = ordered; chunk < ordered + padded_bytes; chunk += chunk_bytes) {
            const bool empty = !chunk[0] && memcmp(chunk, chunk + 1, chunk_bytes - 1) == 0;
            if (empty && first_empty != SIZE_MAX) {
                repeat_chunk(chunks, first_empty);
                continue;
            }
            first_empty = empty ? chunks->bytes : first_empty;
            if (value_size > 1)
                shuffle_words(chunk, chunk_bytes / value_size, shuffled);
            add_chunk(chunks, deflater, value_size > 1 ? shuffled : chunk, chunk_bytes);
        }
    }
    free(ordered);
    libdeflate_free_compressor(deflater);
}

const void *cs_mask_chunks_next(const cs_mask_chunks *chunks, size_t *offset, size_t *bytes) {
    uint64_t length;
    memcpy(&length, chunks->data + *offset, sizeof length);
    *bytes = length;
    *offset += sizeof length + length;
    return chunks->data + *offset - length;
}
