// Places buffers in one block of memory, so that those which never live together share it.
#ifndef CS_CORE_NET_ARENA_H
#define CS_CORE_NET_ARENA_H

#include <stddef.h>

typedef struct {
    size_t bytes;    // 0 for a buffer that is not needed
    int first, last; // the moments of its first and last use, both included
    size_t offset;   // the result: a multiple of the alignment
} cs_buffer;

// Returns the block's size.
size_t cs_arena_place(cs_buffer *buffers, int count, size_t alignment);

#endif
