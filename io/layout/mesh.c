#include "io/layout/mesh.h"

#include "core/base/memory.h"
#include "core/base/numeric.h"
#include "core/base/random.h"
#include "core/net/graph.h"

#include <libdeflate.h>
#include <stdlib.h>

enum { MOST_IDLE = 3 };
// Degrees: a few steps of a float near 360.
static const float SAME_ANGLE = 1e-4F;

typedef struct {
    pthread_mutex_t mutex;
    cs_mesh **all;
    int count;
    int64_t uses;
} kept_meshes;

static kept_meshes *find_kept(void) {
    static kept_meshes shared = {.mutex = PTHREAD_MUTEX_INITIALIZER};
    return cs_private_copy(&shared, sizeof shared);
}

static int *counting(int count) {
    int *numbers = cs_resize(NULL, (size_t)count, sizeof *numbers);
    for (int i = 0; i < count; i++)
        numbers[i] = i;
    return numbers;
}

cs_grid cs_grid_of_points(int rows, int columns) {
    return (cs_grid){rows, columns, .file_width = columns, .row_of = counting(rows),
                     .column_of = counting(columns)};
}

uint64_t cs_mesh_points_key(const cs_mesh_points *points) {
    const size_t bytes = (size_t)points->rows * points->columns * sizeof(float);
    const uint64_t sums =
        (uint64_t)libdeflate_crc32(0, points->lat, bytes) << 32 | libdeflate_crc32(0, points->lon, bytes);
    return cs_random_key(sums, (uint64_t)points->columns << 2 | (uint64_t)points->x_is_first << 1 |
                                   points->x_falls);
}

static void destroy(cs_mesh *mesh) {
    cs_grid_free(&mesh->grid);
    cs_grid_free(&mesh->stored);
    pthread_mutex_destroy(&mesh->mutex);
    free(mesh->points.lat);
    free(mesh->points.lon);
    free(mesh->tree.points);
    free(mesh->triangles);
    free(mesh->directions);
    free(mesh);
}

// The mutex is held.
static cs_mesh *use(const kept_meshes *kept, uint64_t key) {
    for (int i = 0; i < kept->count; i++) {
        if (kept->all[i]->key == key) {
            kept->all[i]->users++;
            return kept->all[i];
        }
    }
    return NULL;
}

cs_mesh *cs_mesh_find(uint64_t key) {
    kept_meshes *kept = find_kept();
    pthread_mutex_lock(&kept->mutex);
    cs_mesh *mesh = use(kept, key);
    pthread_mutex_unlock(&kept->mutex);
    return mesh;
}

void cs_mesh_release(cs_mesh *mesh) {
    if (!mesh)
        return;
    kept_meshes *kept = find_kept();
    pthread_mutex_lock(&kept->mutex);
    mesh->users--;
    mesh->last_use = ++kept->uses;
    int idle = 0, oldest = 0;
    for (int i = 0; i < kept->count; i++)
        if (kept->all[i]->users == 0 && (idle++ == 0 || kept->all[i]->last_use < kept->all[oldest]->last_use))
            oldest = i;
    if (idle > MOST_IDLE) {
        destroy(kept->all[oldest]);
        kept->all[oldest] = kept->all[--kept->count];
    }
    pthread_mutex_unlock(&kept->mutex);
}

// Whether latitude changes along one axis alone, and longitude evenly along the other.
static bool find_regular_grid(const cs_mesh_points *points, bool lat_is_second, cs_grid *grid) {
    const int height = lat_is_second ? points->columns : points->rows,
              width = lat_is_second ? points->rows : points->columns;
    const int64_t north = lat_is_second ? 1 : width, east = lat_is_second ? height : 1;
    if (points->rows < 2 || height > CS_MAX_GRID_SIDE || width > CS_MAX_GRID_SIDE)
        return false;
    double *lat = cs_alloc((size_t)height, sizeof *lat), *lon = cs_alloc((size_t)width, sizeof *lon);
    bool regular = true;
    for (int i = 0; regular && i < height; i++) {
        for (int j = 0; regular && j < width; j++) {
            lat[i] = points->lat[i * north];
            lon[j] = points->lon[j * east];
            regular = fabs(points->lat[i * north + j * east] - lat[i]) < SAME_ANGLE &&
                      fabs(points->lon[i * north + j * east] - lon[j]) < SAME_ANGLE;
        }
    }
    regular = regular && cs_grid_from_coordinates(grid, lat, height, lon, width, &(cs_error){0});
    free(lat);
    free(lon);
    return regular;
}

static bool find_grid(cs_mesh *mesh, const cs_mesh_extent *range, cs_error *error) {
    const cs_mesh_points *points = &mesh->points;
    for (int second = 0; second < 2 && !range; second++) {
        mesh->lat_is_second = second;
        if ((mesh->is_regular = find_regular_grid(points, second, &mesh->grid)))
            return true;
    }
    mesh->lat_is_second = false;
    mesh->stored = cs_grid_of_points(points->rows, points->columns);
    mesh->tree = cs_point_tree_of(points->lat, points->lon, (int64_t)points->rows * points->columns);
    if (range)
        mesh->extent = *range;
    else if (!cs_mesh_extent_add(&mesh->extent, &mesh->tree))
        return cs_fail(error,
                       "too few of its points have latitudes and longitudes of their own; check those, or "
                       "give the grid's file with --mesh");
    return cs_grid_for_mesh(&mesh->extent, CS_MAX_GRID_SIDE, &mesh->grid, error);
}

cs_mesh *cs_mesh_make(uint64_t key, cs_mesh_points points, const cs_mesh_extent *range, cs_error *error) {
    cs_mesh *mesh = cs_alloc(1, sizeof *mesh);
    *mesh = (cs_mesh){.key = key, .users = 1, .mutex = PTHREAD_MUTEX_INITIALIZER, .points = points};
    if (!find_grid(mesh, range, error)) {
        destroy(mesh);
        return NULL;
    }
    kept_meshes *kept = find_kept();
    pthread_mutex_lock(&kept->mutex);
    cs_mesh *twin = use(kept, key); // another thread may have been faster
    if (!twin) {
        kept->all = cs_resize((void *)kept->all, (size_t)kept->count + 1, sizeof(cs_mesh *));
        kept->all[kept->count++] = mesh;
    }
    pthread_mutex_unlock(&kept->mutex);
    if (twin)
        destroy(mesh);
    return twin ? twin : mesh;
}

const cs_triangle *cs_mesh_triangles(cs_mesh *mesh) {
    pthread_mutex_lock(&mesh->mutex);
    if (!mesh->triangles) {
        mesh->triangles = cs_find_triangles(&mesh->tree, &mesh->extent, &mesh->grid);
        free(mesh->tree.points);
        mesh->tree = (cs_point_tree){0};
    }
    pthread_mutex_unlock(&mesh->mutex);
    return mesh->triangles;
}

const cs_direction *cs_mesh_directions(cs_mesh *mesh) {
    const cs_triangle *triangles = cs_mesh_triangles(mesh);
    const cs_mesh_points *points = &mesh->points;
    pthread_mutex_lock(&mesh->mutex);
    if (!mesh->directions)
        mesh->directions = cs_find_directions(
            &(cs_mesh_lines){points->lat, points->lon, points->x_is_first ? points->columns : 1,
                             points->x_is_first ? points->rows : points->columns, points->x_falls},
            (int64_t)points->rows * points->columns, triangles, &mesh->grid);
    pthread_mutex_unlock(&mesh->mutex);
    return mesh->directions;
}
