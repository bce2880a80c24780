// --min-area: patches too small to be storms become background.
#ifndef CS_INFERENCE_MIN_AREA_H
#define CS_INFERENCE_MIN_AREA_H

#include "core/geo/grid.h"
#include "src/options/options.h"

// Fails unless there is no area, one for all classes, or one for each class after the background.
bool cs_min_area_check(const cs_real_list *min_areas_km2, int classes, cs_error *error);

// Clears the 8-connected patches of `mask` (height, width) that are under their class's area.
void cs_clear_small_patches(const cs_real_list *min_areas_km2, const cs_grid *grid, uint8_t *mask);

#endif
