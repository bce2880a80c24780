#include "src/inference/min_area.h"

#include "core/geo/regions.h"

#include <stdlib.h>

bool cs_min_area_check(const cs_real_list *min_areas_km2, int classes, cs_error *error) {
    return min_areas_km2->count <= 1 || min_areas_km2->count == classes - 1 ||
           cs_fail_usage(error,
                         "--min-area has %d areas for %d classes; give one for all, or one for each class "
                         "after the background",
                         min_areas_km2->count, classes);
}

void cs_clear_small_patches(const cs_real_list *min_areas_km2, const cs_grid *grid, uint8_t *mask) {
    if (!min_areas_km2->count)
        return;
    cs_regions patches = cs_find_regions(mask, grid->height, grid->width, grid->wraps);
    cs_shape *shapes = cs_measure_regions(grid, &patches);
    for (const cs_pixel_run *run = patches.runs; run < patches.runs + patches.run_count; run++) {
        int entry = min_areas_km2->count == 1 ? 0 : patches.values[run->region] - 1;
        if (shapes[run->region].area_km2 < min_areas_km2->values[entry])
            memset(mask + run->start, 0, run->length);
    }
    free(shapes);
    cs_regions_free(&patches);
}
