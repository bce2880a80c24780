#include "core/net/arena.h"

#include "core/base/memory.h"
#include "core/base/numeric.h"

#include <stdlib.h>
#include <string.h>

// Largest first, then in order of birth: small buffers then fill the gaps.
static int by_size(const void *left, const void *right, void *context) {
    const cs_buffer *buffers = context, *a = &buffers[*(const int *)left], *b = &buffers[*(const int *)right];
    if (a->bytes != b->bytes)
        return a->bytes > b->bytes ? -1 : 1;
    return a->first != b->first ? a->first - b->first : (int)(a - b);
}

size_t cs_arena_place(cs_buffer *buffers, int count, size_t alignment) {
    int *order = cs_alloc(count, sizeof *order), *by_offset = cs_alloc(count, sizeof *by_offset);
    for (int i = 0; i < count; i++)
        order[i] = i;
    qsort_r(order, count, sizeof *order, by_size, buffers);

    size_t total = 0;
    for (int placed = 0; placed < count; placed++) {
        cs_buffer *buffer = &buffers[order[placed]];
        buffer->offset = 0;
        for (int i = 0; i < placed; i++) {
            const cs_buffer *other = &buffers[by_offset[i]];
            if (other->last < buffer->first || buffer->last < other->first)
                continue;
            if (buffer->offset + buffer->bytes <= other->offset)
                break;
            buffer->offset = CS_MAX(buffer->offset, CS_ROUND_UP(other->offset + other->bytes, alignment));
        }
        int slot = placed;
        for (; slot > 0 && buffers[by_offset[slot - 1]].offset > buffer->offset; slot--)
            by_offset[slot] = by_offset[slot - 1];
        by_offset[slot] = order[placed];
        total = CS_MAX(total, buffer->offset + buffer->bytes);
    }
    free(order);
    free(by_offset);
    return total;
}
