#include "src/events/linker.h"

#include "src/events/overlap_linker.h"

#include <stdlib.h>

const cs_patches *cs_linker_add(cs_linker *linker, cs_patches *patches, int64_t step) {
    const cs_timeline *timeline = linker->timeline;
    const cs_moment now = {step, cs_timeline_clock(timeline, step)};
    for (int64_t i = 0; i < patches->patch_count; i++)
        patches->patches[i].owner = CS_NO_TRACK;
    if (cs_timeline_continues(timeline, step)) {
        const cs_grid *grid = &timeline->dataset->grid;
        const cs_reach reach = {linker->settings->max_speed,
                                fmax(cs_grid_lat_spacing(grid), cs_grid_lon_spacing(grid)) *
                                    CS_KM_PER_DEGREE};
        cs_link_overlaps(&linker->tracks, linker->settings, linker->previous, patches, step);
        patches = cs_link_centres(&linker->cyclones, &linker->tracks, patches, now, reach);
    }
    for (cs_patch *patch = patches->patches; patch < patches->patches + patches->patch_count; patch++) {
        if (patch->owner != CS_NO_TRACK)
            continue;
        patch->owner = linker->tracks.count;
        const cs_track born = {patch->class_id, step, step, .joined = patch->owner,
                               .first_lat = cs_point_lat(patch->centre)};
        cs_spool_write(&linker->tracks, patch->owner, &born, 1);
        if (cs_has_centres(linker->settings, patch->class_id))
            cs_movers_add(&linker->cyclones, &born, patch, now);
    }
    if (!cs_timeline_continues(timeline, step + 1))
        cs_movers_end(&linker->cyclones, &linker->tracks, step);
    free(linker->previous);
    linker->previous = patches;
    return patches;
}

void cs_linker_free(cs_linker *linker) {
    cs_spool_close(&linker->tracks);
    free(linker->previous);
    free(linker->cyclones.list);
}
