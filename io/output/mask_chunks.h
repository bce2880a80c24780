// One time step of a mask file as the compressed chunks that HDF5 stores. Making them takes no lock, so any
// number of threads may do it, and they are small to send to the rank that writes.
#ifndef CS_IO_OUTPUT_MASK_CHUNKS_H
#define CS_IO_OUTPUT_MASK_CHUNKS_H

#include "core/geo/grid.h"

#include <stddef.h>
#include <stdint.h>

enum { CS_MASK_DEFLATE_LEVEL = 1 };

// For each plane and chunk in turn: its length as a uint64_t, then its bytes. `data` is released with free().
typedef struct {
    size_t bytes;
    char *data;
} cs_mask_chunks;

// What a plane holds: uint8_t, int32_t or float values. The wide ones are shuffled.
typedef enum { CS_MASK_CLASSES, CS_MASK_EVENT_IDS, CS_MASK_PROBABILITIES } cs_mask_variable;

// A chunk is so many whole rows of one plane.
int cs_mask_chunk_rows(const cs_grid *grid, cs_mask_variable variable);

// Appends `count` planes (height, width) in the network's order.
void cs_mask_chunks_add(cs_mask_chunks *chunks, const cs_grid *grid, cs_mask_variable variable,
                        const void *planes, int count);

// Returns the chunk at `*offset`, which starts at 0, and advances that.
const void *cs_mask_chunks_next(const cs_mask_chunks *chunks, size_t *offset, size_t *bytes);

#endif
