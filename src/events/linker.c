#include "src/events/linker.h"

#include "core/base/memory.h"
#include "core/base/sorting.h"

#include <stdlib.h>

enum { NO_TRACK = -1 };

// The distinct overlaps, each as now * before->patch_count + before, in rising order.
static int64_t *find_links(const cs_patches *before, const cs_patches *now, size_t *count) {
    const cs_pixel_run *a = cs_patches_runs(before), *a_end = a + before->run_count;
    const cs_pixel_run *b = cs_patches_runs(now), *b_end = b + now->run_count;
    int64_t *links = cs_alloc(before->run_count + now->run_count + 1, sizeof *links);
    *count = 0;
    while (a < a_end && b < b_end) {
        bool overlap = a->start < b->start + b->length && b->start < a->start + a->length;
        if (overlap && before->patches[a->region].class_id == now->patches[b->region].class_id)
            links[(*count)++] = b->region * before->patch_count + a->region;
        if (a->start + a->length < b->start + b->length)
            a++;
        else
            b++;
    }
    *count = cs_sort_distinct(links, *count);
    return links;
}

// Reads the track that `index` is part of, whose `joined` is its own index.
static cs_track read_whole_track(cs_linker *linker, int64_t index) {
    cs_track track;
    for (;; index = track.joined) {
        cs_spool_read(&linker->tracks, index, &track, 1);
        if (track.joined == index)
            return track;
    }
}

// Makes the younger track a part of the older, which it returns, not yet written.
static cs_track join(cs_linker *linker, cs_track a, cs_track b) {
    if (a.joined == b.joined)
        return a;
    cs_track older = a.joined < b.joined ? a : b, younger = a.joined < b.joined ? b : a;
    older.splits += younger.splits;
    older.merges += younger.merges;
    int64_t index = younger.joined;
    younger.joined = older.joined;
    cs_spool_write(&linker->tracks, index, &younger, 1);
    return older;
}

static void follow_links(cs_linker *linker, cs_patches *now, int64_t step) {
    const cs_patches *before = linker->previous;
    size_t count;
    int64_t *links = find_links(before, now, &count);
    bool *has_successor = cs_alloc(before->patch_count + 1, sizeof *has_successor);
    for (size_t i = 0; i < count; i++) {
        cs_patch *patch = &now->patches[links[i] / before->patch_count];
        int64_t earlier = links[i] % before->patch_count;
        cs_track track = read_whole_track(linker, before->patches[earlier].owner);
        if (patch->owner != NO_TRACK) {
            track = join(linker, track, read_whole_track(linker, patch->owner));
            track.merges++;
        }
        track.splits += has_successor[earlier];
        has_successor[earlier] = true;
        track.last_step = step;
        patch->owner = track.joined;
        cs_spool_write(&linker->tracks, track.joined, &track, 1);
    }
    free(has_successor);
    free(links);
}

void cs_linker_add(cs_linker *linker, cs_patches *patches, int64_t step, bool continues) {
    for (int64_t i = 0; i < patches->patch_count; i++)
        patches->patches[i].owner = NO_TRACK;
    if (continues && linker->previous)
        follow_links(linker, patches, step);
    for (cs_patch *patch = patches->patches; patch < patches->patches + patches->patch_count; patch++) {
        if (patch->owner != NO_TRACK)
            continue;
        patch->owner = linker->tracks.count;
        cs_track born = {
            .class_id = patch->class_id, .first_step = step, .last_step = step, .joined = patch->owner};
        cs_spool_write(&linker->tracks, patch->owner, &born, 1);
    }
    free(linker->previous);
    linker->previous = patches;
}

void cs_linker_free(cs_linker *linker) {
    cs_spool_close(&linker->tracks);
    free(linker->previous);
    linker->previous = NULL;
}
