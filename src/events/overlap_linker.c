#include "src/events/overlap_linker.h"

#include "core/base/memory.h"
#include "core/base/sorting.h"

#include <stdlib.h>

// The distinct overlaps, each as now * before->patch_count + before, in rising order.
static int64_t *find_links(const cs_events_settings *settings, const cs_patches *before,
                           const cs_patches *now, size_t *count) {
    const cs_pixel_run *a = cs_patches_runs(before), *a_end = a + before->run_count;
    const cs_pixel_run *b = cs_patches_runs(now), *b_end = b + now->run_count;
    int64_t *links = cs_alloc(before->run_count + now->run_count + 1, sizeof *links);
    *count = 0;
    while (a < a_end && b < b_end) {
        bool overlap = a->start < b->start + b->length && b->start < a->start + a->length;
        const int class_id = now->patches[b->region].class_id;
        if (overlap && before->patches[a->region].class_id == class_id && !cs_has_centres(settings, class_id))
            links[(*count)++] = b->region * before->patch_count + a->region;
        if (a->start + a->length < b->start + b->length)
            a++;
        else
            b++;
    }
    *count = cs_sort_distinct(links, *count);
    return links;
}

// Makes the younger track a part of the older, which it returns, not yet written.
static cs_track join(cs_spool *tracks, cs_track a, cs_track b) {
    if (a.joined == b.joined)
        return a;
    cs_track older = a.joined < b.joined ? a : b, younger = a.joined < b.joined ? b : a;
    older.splits += younger.splits;
    older.merges += younger.merges;
    int64_t index = younger.joined;
    younger.joined = older.joined;
    cs_spool_write(tracks, index, &younger, 1);
    return older;
}

void cs_link_overlaps(cs_spool *tracks, const cs_events_settings *settings, const cs_patches *before,
                      cs_patches *now, int64_t step) {
    size_t count;
    int64_t *links = find_links(settings, before, now, &count);
    bool *has_successor = cs_alloc(before->patch_count + 1, sizeof *has_successor);
    for (size_t i = 0; i < count; i++) {
        cs_patch *patch = &now->patches[links[i] / before->patch_count];
        int64_t earlier = links[i] % before->patch_count;
        cs_track track = cs_whole_track(tracks, before->patches[earlier].owner);
        if (patch->owner != CS_NO_TRACK) {
            track = join(tracks, track, cs_whole_track(tracks, patch->owner));
            track.merges++;
        }
        track.splits += has_successor[earlier];
        has_successor[earlier] = true;
        track.last_step = step;
        patch->owner = track.joined;
        cs_spool_write(tracks, track.joined, &track, 1);
    }
    free(has_successor);
    free(links);
}
