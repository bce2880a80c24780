// Pixels that a sweep will soon need. The matrix products fetch them from memory a line at a time while
// they compute, so that the transforms find them in the cache.
#ifndef CS_CPU_TUNED_KERNELS_LOOKAHEAD_H
#define CS_CPU_TUNED_KERNELS_LOOKAHEAD_H

#include "cpu/tuned/kernels/vector.h"

enum { MOST_SPANS = 512 };

// Addresses are integers, since a fetch may run past a buffer's end, which does no harm.
typedef struct {
    uintptr_t address;
    int step, lines; // bytes from one to the next; how many
} line_span;

typedef struct {
    int next, count;
    line_span spans[MOST_SPANS];
} lookahead;

// Adds a block of positions of one plane. Where the plane is its tensor's first, the others lie between its
// pixels, and are taken along in the order of memory.
static void look_ahead(lookahead *ahead, const cs_side *side, const cs_stage_plane *plane,
                       const float *pixels, int row, int column, int rows, int columns) {
    const int line = CS_PLANE * sizeof(float), pixel = plane->stride * (int)sizeof(float);
    const int x = CS_MAX(plane->column + side->step * column, 0);
    if (!pixels || (side->step == 1 && plane->first_channel > 0))
        return;
    for (int r = row; r < row + rows && ahead->count < MOST_SPANS; r++) {
        const int y = plane->row + side->row_step * r;
        const uintptr_t address = (uintptr_t)pixels + ((size_t)y * side->width + x) * pixel;
        if (y >= 0 && y < side->rows)
            ahead->spans[ahead->count++] = side->step == 1
                                               ? (line_span){address, line, columns * pixel / line}
                                               : (line_span){address, side->step * pixel, columns};
    }
}

CS_INLINE line_span take_lines(lookahead *ahead, int lines) {
    if (ahead->next == ahead->count)
        return (line_span){.address = (uintptr_t)ahead};
    line_span *span = &ahead->spans[ahead->next], taken = *span;
    span->address += (size_t)lines * span->step;
    span->lines -= lines;
    ahead->next += span->lines <= 0;
    return taken;
}

// For what the products were too short to fetch.
static void fetch_rest(lookahead *ahead) {
    for (; ahead->next < ahead->count; ahead->next++) {
        const line_span span = ahead->spans[ahead->next];
        for (int line = 0; line < span.lines; line++)
            __builtin_prefetch((const void *)(span.address + (size_t)line * span.step), 0, 2);
    }
}

#endif
