#include "io/layout/mesh_reading.h"

#include "core/base/random.h"

#include <libdeflate.h>
#include <stdlib.h>

static size_t count_of(const cs_mesh_points *points) {
    return (size_t)points->rows * points->columns;
}

static void make_room(cs_mesh_points *points) {
    points->lat = cs_resize(NULL, count_of(points), sizeof(float));
    points->lon = cs_resize(NULL, count_of(points), sizeof(float));
}

static void free_points(const cs_mesh_points *points) {
    free(points->lat);
    free(points->lon);
}

static bool read_points(const cs_plane planes[2], int64_t step, const cs_mesh_points *points,
                        cs_error *error) {
    cs_grid stored = cs_grid_of_points(points->rows, points->columns);
    cs_decoded met = CS_NOTHING_DECODED;
    cs_plane_target targets[2];
    for (int east = 0; east < 2; east++) {
        targets[east] = (cs_plane_target){planes[east], east ? points->lon : points->lat,
                                          cs_scaling_of(NULL, 0), .met = &met};
        if (planes[east].step_axis >= 0)
            targets[east].plane.at[planes[east].step_axis] = step;
    }
    const bool ok = cs_planes_read(targets, 2, &(cs_plane_band){&stored, .rows = stored.height}, error);
    cs_grid_free(&stored);
    return ok;
}

// It takes the points.
static cs_mesh *find_or_make(const cs_source *source, uint64_t key, cs_mesh_points points,
                             const cs_mesh_extent *range, cs_error *error) {
    cs_mesh *mesh = cs_mesh_find(key);
    if (mesh)
        free_points(&points);
    else if (!(mesh = cs_mesh_make(key, points, range, error)))
        cs_error_prefix(error, "%s", source->store.path);
    return mesh;
}

// Sums up the positions in `key`, and widens `range` by them unless it is NULL.
static bool follow(const cs_plane planes[2], const cs_mesh_points *points, uint64_t *key,
                   cs_mesh_extent *range, cs_error *error) {
    uint64_t last = *key = 0;
    for (int64_t step = 0; step < planes->array->shape[0]; step++) {
        if (!read_points(planes, step, points, error))
            return false;
        const uint64_t own = cs_mesh_points_key(points);
        *key = cs_random_key(*key, own);
        if (range && own != last) {
            cs_point_tree tree = cs_point_tree_of(points->lat, points->lon, (int64_t)count_of(points));
            const bool ok = cs_mesh_extent_add(range, &tree);
            free(tree.points);
            if (!ok)
                return cs_fail(error,
                               "%s: at step %lld its points have no places; was it written to its end?",
                               planes->array->store->path, (long long)step);
        }
        last = own;
    }
    return true;
}

bool cs_source_read_mesh(cs_source *source, const cs_plane planes[2], cs_mesh_points points, uint64_t key,
                         bool may_move, cs_error *error) {
    const int64_t steps = planes->step_axis >= 0 && may_move ? planes->array->shape[0] : 1;
    make_room(&points);
    bool ok = steps <= 1 || read_points(planes, steps - 1, &points, error);
    const uint64_t last = ok && steps > 1 ? cs_mesh_points_key(&points) : 0;
    ok = ok &&
         (steps > 0 ||
          cs_fail(error, "%s: it has no steps; write it again or remove it", source->store.path)) &&
         read_points(planes, 0, &points, error);
    if (ok && !key)
        key = cs_mesh_points_key(&points);
    const bool moves = ok && steps > 1 && key != last;
    cs_mesh_extent range = {0};
    if (moves) {
        source->mesh_places[0] = planes[0];
        source->mesh_places[1] = planes[1];
        ok = follow(planes, &points, &key, NULL, error) &&
             ((source->mesh = cs_mesh_find(key)) || follow(planes, &points, &key, &range, error));
    }
    if (ok && !source->mesh)
        source->mesh = find_or_make(source, key, points, moves ? &range : NULL, error);
    else
        free_points(&points);
    return source->mesh != NULL;
}

bool cs_source_make_rotated_mesh(cs_source *source, cs_mesh_points points, const double *lat,
                                 const double *lon, cs_rotated_pole pole, cs_error *error) {
    const uint64_t key =
        cs_random_key((uint64_t)libdeflate_crc32(0, lat, (size_t)points.rows * sizeof *lat) << 32 |
                          libdeflate_crc32(0, lon, (size_t)points.columns * sizeof *lon),
                      libdeflate_crc32(0, &pole, sizeof pole));
    if ((source->mesh = cs_mesh_find(key)))
        return true;
    make_room(&points);
    for (size_t i = 0; i < count_of(&points); i++) {
        double north = lat[i / points.columns], east = lon[i % points.columns] - pole.turn;
        cs_unrotate(pole.lat, pole.lon, &north, &east);
        points.lat[i] = (float)north;
        points.lon[i] = (float)east;
    }
    return (source->mesh = find_or_make(source, key, points, NULL, error)) != NULL;
}

cs_mesh *cs_source_mesh_at(const cs_source *source, int step, cs_error *error) {
    const cs_mesh *whole = source->mesh;
    if (!source->mesh_places[0].array)
        return cs_mesh_find(whole->key);
    cs_mesh_points points = whole->points;
    make_room(&points);
    const cs_plane *planes = source->mesh_places;
    if (read_points(planes,
                    CS_MIN(cs_plane_at_step(source, *planes, step).at[0], planes->array->shape[0] - 1),
                    &points, error))
        return find_or_make(source, cs_random_key(whole->key, cs_mesh_points_key(&points)), points,
                            &whole->extent, error);
    free_points(&points);
    return NULL;
}
