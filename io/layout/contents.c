#include "io/layout/contents.h"

#include "core/networks/network.h"
#include "io/file/files.h"

#include <strings.h>

char *cs_labels_companion(const char *path) {
    const char *name = cs_path_name(path);
    if (strncasecmp(name, "data-", 5) != 0)
        return NULL;
    return cs_format("%.*s%s%s", (int)(name - path), path,
                     name[1] == 'A'   ? "LABELS"
                     : name[0] == 'D' ? "Labels"
                                      : "labels",
                     name + 4);
}

void cs_range_of_statistics(const double *entries, int count, int64_t stride, float *min, float *max) {
    *min = (float)(count > 2 ? fmin(entries[0], entries[2 * stride]) : entries[0]);
    *max = (float)entries[stride];
}

cs_array *cs_source_new_array(cs_source *source) {
    source->arrays = cs_resize(source->arrays, (size_t)source->array_count + 1, sizeof(cs_array *));
    return source->arrays[source->array_count++] = cs_alloc(1, sizeof(cs_array));
}

bool cs_source_set_size(cs_source *source, int64_t height, int64_t width, int64_t steps, int64_t label_sets,
                        cs_error *error) {
    const char *path = source->store.path;
    if (height > CS_MAX_GRID_SIDE || width > CS_MAX_GRID_SIDE || height * width > CS_MAX_GRID_POINTS)
        return cs_fail(error,
                       "%s: it claims a grid of %lld x %lld, beyond the limit of %d a side and %d points; if "
                       "the file is sound, cut it into regions",
                       path, (long long)height, (long long)width, CS_MAX_GRID_SIDE, CS_MAX_GRID_POINTS);
    if (steps > CS_MAX_FILE_STEPS || label_sets > CS_MAX_LABEL_SETS)
        return cs_fail(error,
                       "%s: it claims %lld time steps and %lld label sets, beyond the limit of %d and %d a "
                       "file; if the file is sound, divide it",
                       path, (long long)steps, (long long)label_sets, CS_MAX_FILE_STEPS, CS_MAX_LABEL_SETS);
    if (height < 1 || width < 1 || steps < 1)
        return cs_fail(error,
                       "%s: it holds no values (%lld steps of %lld x %lld); write it again or remove it",
                       path, (long long)steps, (long long)height, (long long)width);
    source->steps = (int)steps;
    source->times = cs_alloc((size_t)steps, sizeof *source->times);
    source->label_sets = (int)label_sets;
    source->labels = cs_alloc((size_t)label_sets + 1, sizeof *source->labels);
    return true;
}

cs_plane cs_plane_at_step(const cs_source *source, cs_plane plane, int step) {
    const int *places = source->stored_steps;
    if (plane.step_axis >= 0)
        plane.at[plane.step_axis] = places ? places[step] / source->leads : step;
    if (plane.lead_axis >= 0)
        plane.at[plane.lead_axis] = places ? places[step] % source->leads : 0;
    return plane;
}
