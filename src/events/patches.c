#include "src/events/patches.h"

#include "core/base/memory.h"

#include <stdlib.h>
#include <string.h>

static size_t body_bytes(const cs_patches *head) {
    return head->patch_count * sizeof(cs_patch) + head->run_count * sizeof(cs_pixel_run);
}

static cs_patches *allocate(const cs_patches *head) {
    return memcpy(cs_alloc(1, sizeof *head + body_bytes(head)), head, sizeof *head);
}

const cs_pixel_run *cs_patches_runs(const cs_patches *patches) {
    return (const cs_pixel_run *)(patches->patches + patches->patch_count);
}

cs_patches *cs_find_patches(const cs_grid *grid, const uint8_t *mask, int min_pixels, cs_sifting *sifting) {
    cs_regions regions = cs_find_regions(mask, grid->height, grid->width, grid->wraps);
    const cs_pixel_run *end = regions.runs + regions.run_count;
    int32_t *sizes = cs_alloc(2, regions.count * sizeof *sizes), *numbers = sizes + regions.count;
    for (const cs_pixel_run *run = regions.runs; run < end; run++)
        sizes[run->region] += run->length;
    cs_patches head = {0};
    for (int32_t region = 0; region < regions.count; region++) {
        numbers[region] = sizes[region] >= min_pixels ? (int32_t)head.patch_count++ : -1;
        sifting->seen[regions.values[region]]++;
        sifting->dropped[regions.values[region]] += numbers[region] < 0;
    }
    for (const cs_pixel_run *run = regions.runs; run < end; run++)
        head.run_count += numbers[run->region] >= 0;

    cs_patches *patches = allocate(&head);
    cs_pixel_run *kept = (cs_pixel_run *)cs_patches_runs(patches);
    for (const cs_pixel_run *run = regions.runs; run < end; run++) {
        if (numbers[run->region] < 0)
            continue;
        *kept++ = (cs_pixel_run){run->start, run->length, numbers[run->region]};
        patches->patches[numbers[run->region]].class_id = regions.values[run->region];
    }
    free(sizes);
    cs_regions_free(&regions);
    return patches;
}

void cs_patches_paint(const cs_patches *patches, const int32_t *values, size_t pixels, int32_t *plane) {
    memset(plane, 0, pixels * sizeof *plane);
    const cs_pixel_run *runs = cs_patches_runs(patches);
    for (const cs_pixel_run *run = runs; run < runs + patches->run_count; run++)
        for (int32_t i = 0; i < run->length; i++)
            plane[run->start + i] = values[run->region];
}

void cs_patches_send(const cs_patches *patches, int to, MPI_Comm comm) {
    cs_send(patches, sizeof *patches, to, comm);
    cs_send(patches->patches, body_bytes(patches), to, comm);
}

cs_patches *cs_patches_receive(int from, MPI_Comm comm) {
    cs_patches head;
    cs_receive(&head, sizeof head, from, comm);
    cs_patches *patches = allocate(&head);
    cs_receive(patches->patches, body_bytes(patches), from, comm);
    return patches;
}

void cs_patches_append(const cs_patches *patches, cs_spool *spool) {
    cs_spool_write(spool, spool->count, patches, sizeof *patches + body_bytes(patches));
}

cs_patches *cs_patches_load(cs_spool *spool, int64_t *offset) {
    cs_patches head;
    cs_spool_read(spool, *offset, &head, sizeof head);
    cs_patches *patches = allocate(&head);
    cs_spool_read(spool, *offset + (int64_t)sizeof head, patches->patches, body_bytes(patches));
    *offset += (int64_t)(sizeof head + body_bytes(patches));
    return patches;
}
