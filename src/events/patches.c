#include "src/events/patches.h"

#include "core/base/memory.h"
#include "core/net/objective.h"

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

static bool is_unknown(const cs_grid *grid, const uint8_t *mask, int row, int column) {
    const int64_t pixel = cs_pixel_at(grid, row, column);
    if (pixel >= 0)
        return mask[pixel] == CS_UNLABELLED;
    const bool beyond_row = row < 0 || row >= grid->height;
    return !beyond_row || fabs(grid->lat[row < 0 ? 0 : row - 1]) + 1.5 * cs_grid_lat_spacing(grid) < 90;
}

static bool is_at_edge(const cs_grid *grid, const uint8_t *mask, cs_pixel_run run) {
    const int row = run.start / grid->width, column = run.start % grid->width;
    bool found = is_unknown(grid, mask, row, column - 1) || is_unknown(grid, mask, row, column + run.length);
    for (int other = row - 1; !found && other <= row + 1; other += 2)
        found = other < 0 || other == grid->height
                    ? is_unknown(grid, mask, other, column)
                    : memchr(mask + (size_t)other * grid->width + column, CS_UNLABELLED, run.length) != NULL;
    return found;
}

cs_patches *cs_find_patches(const cs_grid *grid, const uint8_t *mask, const cs_events_settings *settings,
                            cs_sifting *sifting) {
    cs_regions regions = cs_find_regions(mask, grid->height, grid->width, grid->wraps);
    const cs_pixel_run *end = regions.runs + regions.run_count;
    int32_t *sizes = cs_alloc(2, regions.count * sizeof *sizes), *numbers = sizes + regions.count;
    double *areas = cs_region_areas_km2(grid, &regions);
    for (const cs_pixel_run *run = regions.runs; run < end; run++)
        sizes[run->region] += run->length;
    cs_patches head = {0};
    for (int32_t region = 0; region < regions.count; region++) {
        const int class_id = regions.values[region];
        const bool few = sizes[region] < settings->min_pixels,
                   small = !few && areas[region] < cs_least_area_km2(settings, class_id);
        numbers[region] = few || small ? -1 : (int32_t)head.patch_count++;
        sifting->seen[class_id]++;
        sifting->few_pixels[class_id] += few;
        sifting->small[class_id] += small;
    }
    for (const cs_pixel_run *run = regions.runs; run < end; run++)
        head.run_count += numbers[run->region] >= 0;

    cs_patches *patches = allocate(&head);
    cs_pixel_run *kept = (cs_pixel_run *)cs_patches_runs(patches);
    for (const cs_pixel_run *run = regions.runs; run < end; run++) {
        if (numbers[run->region] < 0)
            continue;
        *kept++ = (cs_pixel_run){run->start, run->length, numbers[run->region]};
        cs_patch *patch = &patches->patches[numbers[run->region]];
        patch->class_id = regions.values[run->region];
        patch->at_edge = patch->at_edge || is_at_edge(grid, mask, *run);
        patch->low = CS_NO_LOW;
        patch->host = CS_NO_HOST;
    }
    free(areas);
    free(sizes);
    cs_regions_free(&regions);
    return patches;
}

bool cs_patches_have_class(const cs_patches *patches, int class_id) {
    for (int64_t i = 0; i < patches->patch_count; i++)
        if (patches->patches[i].class_id == class_id)
            return true;
    return false;
}

cs_regions cs_patches_regions(const cs_patches *patches, const int32_t *numbers, int64_t count) {
    cs_regions regions = {.count = (int32_t)count,
                          .runs = cs_resize(NULL, patches->run_count, sizeof(cs_pixel_run))};
    const cs_pixel_run *runs = cs_patches_runs(patches);
    for (const cs_pixel_run *run = runs; run < runs + patches->run_count; run++)
        if (numbers[run->region])
            regions.runs[regions.run_count++] =
                (cs_pixel_run){run->start, run->length, numbers[run->region] - 1};
    return regions;
}

// Frees `patches`, after it has copied them with room for `more` and with these runs.
static cs_patches *rebuild(cs_patches *patches, int64_t more, const cs_pixel_run *runs, int64_t run_count) {
    cs_patches *grown = allocate(&(cs_patches){patches->patch_count + more, run_count});
    memcpy(grown->patches, patches->patches, patches->patch_count * sizeof(cs_patch));
    memcpy(grown->patches + grown->patch_count, runs, run_count * sizeof *runs);
    free(patches);
    return grown;
}

cs_patches *cs_patches_add(cs_patches *patches, const cs_patch *guests, int64_t count) {
    if (!count)
        return patches;
    patches = rebuild(patches, count, cs_patches_runs(patches), patches->run_count);
    memcpy(patches->patches + patches->patch_count - count, guests, count * sizeof *guests);
    return patches;
}

// `next` leads from a host through its guests, and ends with 0, which no guest can be.
static int32_t nearest_seed(const cs_patches *patches, const int32_t *next, int32_t host, cs_point place) {
    int32_t nearest = host;
    for (int32_t guest = next[host]; guest; guest = next[guest])
        if (cs_chord(patches->patches[guest].seed, place) < cs_chord(patches->patches[nearest].seed, place))
            nearest = guest;
    return nearest;
}

cs_patches *cs_patches_divide(cs_patches *patches, const cs_grid *grid) {
    int32_t *next = NULL;
    for (int32_t i = 0; i < patches->patch_count; i++) {
        cs_patch *guest = &patches->patches[i];
        if (guest->host == CS_NO_HOST)
            continue;
        next = next ? next : cs_alloc(patches->patch_count, sizeof *next);
        next[i] = next[guest->host];
        next[guest->host] = i;
        if (guest->low == CS_NO_LOW)
            patches->patches[guest->host].low = CS_NO_LOW;
        guest->divided = patches->patches[guest->host].divided = true;
        guest->host = CS_NO_HOST;
    }
    if (!next)
        return patches;
    const cs_pixel_run *runs = cs_patches_runs(patches);
    cs_pixel_run *pieces = cs_resize(NULL, 1, sizeof *pieces);
    int count = 0;
    for (const cs_pixel_run *run = runs; run < runs + patches->run_count; run++) {
        const int32_t stride = next[run->region] ? 1 : run->length;
        for (int32_t i = run->start; i < run->start + run->length; i += stride) {
            const int32_t region = next[run->region]
                                       ? nearest_seed(patches, next, run->region, cs_point_of_pixel(grid, i))
                                       : run->region;
            if (i == run->start || pieces[count - 1].region != region) {
                pieces = cs_grow(pieces, count, sizeof *pieces);
                pieces[count++] = (cs_pixel_run){i, 0, region};
            }
            pieces[count - 1].length += stride;
        }
    }
    patches = rebuild(patches, 0, pieces, count);
    free(pieces);
    free(next);
    return patches;
}

void cs_patches_paint(const cs_patches *patches, size_t pixels, int32_t *plane) {
    memset(plane, 0, pixels * sizeof *plane);
    const cs_pixel_run *runs = cs_patches_runs(patches);
    for (const cs_pixel_run *run = runs; run < runs + patches->run_count; run++)
        for (int32_t i = 0; i < run->length; i++)
            plane[run->start + i] = (int32_t)patches->patches[run->region].owner;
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
