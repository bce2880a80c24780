#include "src/inference/sieve.h"

#include "core/base/memory.h"
#include "core/geo/sphere.h"

#include <stdlib.h>

bool cs_sieve_check(const cs_real_list *min_areas_km2, int classes, cs_error *error) {
    return min_areas_km2->count <= 1 || min_areas_km2->count == classes - 1 ||
           cs_fail_usage(error,
                         "--min-area has %d areas for %d classes; give one for all, or one for each class "
                         "after the background",
                         min_areas_km2->count, classes);
}

static void sieve_class(double min_area_km2, int class_id, const cs_grid *grid, uint8_t *mask) {
    size_t pixels = (size_t)grid->height * grid->width;
    int32_t *ids = cs_resize(NULL, pixels, sizeof *ids);
    int32_t patches = cs_label_regions(mask, class_id, grid->height, grid->width, grid->wraps, ids);
    cs_shape *shapes = cs_alloc(patches + 1, sizeof *shapes);
    cs_measure_regions(grid, ids, patches, shapes);
    for (size_t i = 0; i < pixels; i++)
        if (ids[i] && shapes[ids[i] - 1].area_km2 < min_area_km2)
            mask[i] = 0;
    free(shapes);
    free(ids);
}

void cs_sieve(const cs_real_list *min_areas_km2, int classes, const cs_grid *grid, uint8_t *mask) {
    for (int class_id = 1; class_id < classes && min_areas_km2->count; class_id++) {
        double min_area_km2 = min_areas_km2->values[min_areas_km2->count == 1 ? 0 : class_id - 1];
        if (min_area_km2 > 0)
            sieve_class(min_area_km2, class_id, grid, mask);
    }
}
