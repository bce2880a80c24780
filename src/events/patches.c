#include "src/events/patches.h"

#include "core/base/memory.h"
#include "core/geo/sphere.h"
#include "src/inference/crew.h"

#include <stdlib.h>
#include <string.h>

static size_t body_bytes(const cs_patches *head) {
    return head->patch_count * sizeof(cs_patch) + head->run_count * sizeof(cs_run);
}

static cs_patches *allocate(const cs_patches *head) {
    return memcpy(cs_alloc(1, sizeof *head + body_bytes(head)), head, sizeof *head);
}

const cs_run *cs_patches_runs(const cs_patches *patches) {
    return (const cs_run *)(patches->patches + patches->patch_count);
}

// Numbers this class's large regions in `plane`, from count + 1, and returns the new count.
static int32_t number_class(const cs_grid *grid, const uint8_t *mask, int class_id, int min_pixels,
                            int32_t count, int32_t *plane, cs_sifting *sifting) {
    size_t pixels = (size_t)grid->height * grid->width;
    int32_t *ids = cs_resize(NULL, pixels, sizeof *ids);
    int32_t regions = cs_label_regions(mask, class_id, grid->height, grid->width, grid->wraps, ids);
    int32_t *sizes = cs_alloc(2, (regions + 1) * sizeof *sizes), *numbers = sizes + regions + 1;
    for (size_t i = 0; i < pixels; i++)
        if (ids[i])
            sizes[ids[i]]++;
    for (int32_t region = 1; region <= regions; region++) {
        if (sizes[region] >= min_pixels)
            numbers[region] = ++count;
        else
            sifting->dropped[class_id]++;
    }
    sifting->seen[class_id] += regions;
    for (size_t i = 0; i < pixels; i++)
        if (ids[i])
            plane[i] = numbers[ids[i]];
    free(sizes);
    free(ids);
    return count;
}

static bool starts_run(const int32_t *plane, size_t i) {
    return plane[i] && (i == 0 || plane[i] != plane[i - 1]);
}

cs_patches *cs_find_patches(const cs_grid *grid, const uint8_t *mask, int min_pixels, cs_sifting *sifting) {
    size_t pixels = (size_t)grid->height * grid->width;
    int32_t *plane = cs_alloc(pixels, sizeof *plane);
    cs_patches head = {0};
    for (int class_id = 1; class_id < CS_MAX_CLASSES; class_id++)
        if (memchr(mask, class_id, pixels))
            head.patch_count =
                number_class(grid, mask, class_id, min_pixels, head.patch_count, plane, sifting);
    for (size_t i = 0; i < pixels; i++)
        head.run_count += starts_run(plane, i);

    cs_patches *patches = allocate(&head);
    cs_run *runs = (cs_run *)cs_patches_runs(patches);
    for (size_t i = 0, count = 0; i < pixels; i++) {
        if (starts_run(plane, i)) {
            runs[count++] = (cs_run){.start = i, .patch = plane[i] - 1};
            patches->patches[plane[i] - 1].class_id = mask[i];
        }
        if (plane[i])
            runs[count - 1].length++;
    }
    free(plane);
    return patches;
}

void cs_patches_paint(const cs_patches *patches, const int32_t *values, size_t pixels, int32_t *plane) {
    memset(plane, 0, pixels * sizeof *plane);
    const cs_run *runs = cs_patches_runs(patches);
    for (const cs_run *run = runs; run < runs + patches->run_count; run++)
        for (int32_t i = 0; i < run->length; i++)
            plane[run->start + i] = values[run->patch];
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
