#include "io/layout/plane.h"

#include "core/base/memory.h"
#include "core/base/numeric.h"
#include "core/base/random.h"
#include "core/net/objective.h"
#include "io/layout/idle_tiles.h"

#include <stdlib.h>
#include <string.h>

// A tile of a contiguous array stays in the second-level cache, and a run of interleaved pixels in the first.
enum { TILE_BYTES = 256 << 10, RUN = 2048, INTERLEAVED_RUN = 192 };

cs_plane cs_plane_of(const cs_array *array, int lat_axis, int lon_axis) {
    return (cs_plane){.array = array,
                      .lat_axis = lat_axis,
                      .lon_axis = lon_axis,
                      .step_axis = -1,
                      .lead_axis = -1,
                      .version_axis = -1,
                      .encoding = CS_PLAIN_ENCODING};
}

#define LOAD(type, convert)                                                                                  \
    if (stride == 1) {                                                                                       \
        _Pragma("omp simd") for (int i = 0; i < count; i++) to[i] = convert(((const type *)from)[i]);        \
    } else {                                                                                                 \
        _Pragma("GCC unroll 8") for (int i = 0; i < count; i++) to[i] =                                      \
            convert(((const type *)from)[i * stride]);                                                       \
    }                                                                                                        \
    break

CS_READER_LOOP static void load(cs_element element, const void *from, int64_t stride, int count, float *to) {
    switch (element) {
    case CS_ELEMENT_INT8:
        LOAD(int8_t, (float));
    case CS_ELEMENT_UINT8:
        LOAD(uint8_t, (float));
    case CS_ELEMENT_INT16:
        LOAD(int16_t, (float));
    case CS_ELEMENT_UINT16:
        LOAD(uint16_t, (float));
    case CS_ELEMENT_INT32:
        LOAD(int32_t, (float));
    case CS_ELEMENT_UINT32:
        LOAD(uint32_t, (float));
    case CS_ELEMENT_INT64:
        LOAD(int64_t, (float));
    case CS_ELEMENT_UINT64:
        LOAD(uint64_t, (float));
    case CS_ELEMENT_FLOAT16:
        LOAD(uint16_t, cs_from_float16);
    case CS_ELEMENT_FLOAT32:
        LOAD(float, (float));
    case CS_ELEMENT_FLOAT64:
        LOAD(double, (float));
    }
}

// Returns how many values were no labels.
CS_READER_LOOP static int to_labels(const float *values, int count, int classes, uint8_t *labels) {
    int wrong = 0;
#pragma omp simd reduction(+ : wrong)
    for (int i = 0; i < count; i++) {
        float value = values[i];
        int inside = (value >= 0) & (value < (float)classes);
        int label = (int)(inside ? value : (float)CS_UNLABELLED);
        wrong += ((float)label != value) & (value != -1) & !isnan(value);
        labels[i] = (uint8_t)label;
    }
    return wrong;
}

// A model of fewer classes than the codes name has its own numbers for them, which are the stored ones.
static void apply_codes(const cs_plane_target *target, float *values, int count) {
    const cs_label_codes *codes = target->plane.codes;
    const float unlabelled = cs_element_size(target->plane.array->element) == 1 ? CS_UNLABELLED : -1;
    for (int i = 0; codes->nonzero_class && i < count; i++)
        if (values[i] != 0 && values[i] != -1 && values[i] != unlabelled && !isnan(values[i]))
            values[i] = (float)codes->nonzero_class;
    for (int i = 0; codes->count && codes->highest_class < target->classes && i < count; i++) {
        int code = 0;
        while (code < codes->count && codes->values[code] != values[i])
            code++;
        values[i] = code < codes->count ? (float)codes->classes[code] : values[i];
    }
}

static bool store_labels(const cs_plane_target *target, const float *stored, int count, int64_t pixel,
                         cs_error *error) {
    float values[RUN];
    cs_decode(stored, count, &target->plane.encoding, cs_scaling_of(NULL, 0), 0, values, &CS_NOTHING_DECODED);
    if (target->plane.codes)
        apply_codes(target, values, count);
    uint8_t *labels = target->labels + pixel;
    if (!to_labels(values, count, target->classes, labels))
        return true;
    int wrong = 0;
    while (!to_labels(values + wrong, 1, target->classes, labels + wrong))
        wrong++;
    const cs_array *array = target->plane.array;
    return cs_fail(error,
                   "%s: %s holds the label %g, which is outside the classes 0 to %d; correct it, mark such "
                   "pixels as unlabelled with -1 or 255, or use more classes",
                   array->store->path, array->name, (double)values[wrong], target->classes - 1);
}

// The usual case, without the way through floats: false if a byte is neither a class nor 255.
CS_READER_LOOP static bool copy_byte_labels(const uint8_t *from, int count, uint8_t classes,
                                            uint8_t *labels) {
    uint8_t highest = 0;
#pragma omp simd reduction(max : highest)
    for (int i = 0; i < count; i++) {
        labels[i] = from[i];
        uint8_t next = (uint8_t)(from[i] + 1);
        highest = next > highest ? next : highest;
    }
    return highest <= classes;
}

static bool holds_plain_bytes(const cs_plane *plane, int classes) {
    const cs_encoding *encoding = &plane->encoding;
    bool plain = !plane->codes && cs_element_size(plane->array->element) == 1 && encoding->scale == 1 &&
                 encoding->offset == 0 && encoding->valid_min <= 0 &&
                 encoding->valid_max >= (float)(classes - 1);
    for (int i = 0; i < CS_MAX_MISSING_VALUES; i++)
        plain &= !(encoding->missing[i] >= 0 && encoding->missing[i] < (float)classes);
    return plain;
}

// `from` is the first of `count` values that go to the band's `pixel` and those after it.
static bool store_run(const cs_plane_target *target, const char *from, int64_t stride, int count,
                      int64_t pixel, cs_plane_band *band, cs_error *error) {
    if (!target->fields && stride == 1 && holds_plain_bytes(&target->plane, target->classes) &&
        copy_byte_labels((const uint8_t *)from, count, (uint8_t)target->classes, target->labels + pixel))
        return true;
    float loaded[RUN];
    const float *stored = loaded;
    if (target->plane.array->element == CS_ELEMENT_FLOAT32 && stride == 1)
        stored = (const float *)from;
    else
        load(target->plane.array->element, from, stride, count, loaded);
    if (!target->fields)
        return store_labels(target, stored, count, pixel, error);
    cs_decode(stored, count, &target->plane.encoding, target->scaling, band->values, target->fields + pixel,
              target->met);
    return true;
}

static bool store_tile(const cs_plane_target *targets, int count, const cs_tile *tile, cs_plane_band *band,
                       cs_error *error) {
    const cs_grid *grid = band->grid;
    const cs_array *array = targets->plane.array;
    int lat = targets->plane.lat_axis, lon = targets->plane.lon_axis, size = cs_element_size(array->element);
    int64_t strides[CS_HDF5_MAX_RANK] = {0}, offsets[CS_MAX_CHANNELS + 1] = {0}, stride = 1;
    for (int axis = array->rank - 1; axis >= 0; stride *= tile->count[axis--]) {
        strides[axis] = stride;
        for (int k = 0; k < count && axis != lat && axis != lon; k++)
            offsets[k] += (targets[k].plane.at[axis] - tile->start[axis]) * stride;
    }
    int end_row = (int)CS_MIN(tile->start[lat] + tile->count[lat], grid->height);
    int end_column = (int)CS_MIN(tile->start[lon] + tile->count[lon], grid->width);
    bool eastward = grid->width < 2 || grid->column_of[1] == (grid->column_of[0] + 1) % grid->width;
    for (int i = (int)tile->start[lat]; i < end_row; i++) {
        int row = grid->row_of[i] - band->first_row;
        if (row < 0 || row >= band->rows)
            continue;
        for (int j = (int)tile->start[lon], run; j < end_column; j += run) {
            run = CS_MIN(end_column - j, strides[lon] > 1 ? INTERLEAVED_RUN : RUN);
            run = CS_MIN(run, eastward ? grid->width - grid->column_of[j] : grid->column_of[j] + 1);
            int west = eastward ? j : j + run - 1;
            int64_t first = (i - tile->start[lat]) * strides[lat] + (west - tile->start[lon]) * strides[lon];
            for (int k = 0; k < count; k++)
                if (!store_run(&targets[k], tile->values + (first + offsets[k]) * size,
                               eastward ? strides[lon] : -strides[lon], run,
                               (int64_t)row * grid->width + grid->column_of[west], band, error))
                    return false;
        }
    }
    return true;
}

// An array's chunks; or a few lines, of all that is interleaved with them where it is one run of bytes.
static void choose_tile(const cs_plane *plane, int64_t extent[CS_HDF5_MAX_RANK]) {
    const cs_array *array = plane->array;
    memcpy(extent, array->chunk, sizeof array->chunk);
    if (plane->lat_axis == array->rank)
        extent[plane->lat_axis] = 1;
    if (array->chunk[0])
        return;
    int outer = CS_MIN(plane->lat_axis, plane->lon_axis), inner = CS_MAX(plane->lat_axis, plane->lon_axis);
    double line_bytes = cs_element_size(array->element);
    for (int axis = 0; axis < array->rank; axis++) {
        bool whole = axis == inner || (axis > outer && array->storage != CS_THROUGH_NETCDF);
        extent[axis] = whole ? array->shape[axis] : 1;
        line_bytes *= (double)extent[axis];
    }
    extent[outer] = (int64_t)fmax(1, TILE_BYTES / line_bytes);
}

static bool share_tiles(const cs_plane *a, const cs_plane *b, const int64_t *extent) {
    if (a->array != b->array)
        return false;
    for (int axis = 0; axis < a->array->rank; axis++)
        if (a->at[axis] / extent[axis] != b->at[axis] / extent[axis])
            return false;
    return true;
}

static bool runs_in_time(const cs_plane *plane, int axis) {
    return axis == plane->step_axis || axis == plane->lead_axis;
}

static bool spans_steps(const cs_plane *plane, const int64_t *extent) {
    for (int axis = 0; axis < plane->array->rank; axis++)
        if (runs_in_time(plane, axis) && CS_MIN(extent[axis], plane->array->shape[axis]) > 1)
            return true;
    return false;
}

double cs_plane_cache_bytes(const cs_plane *plane) {
    int64_t extent[CS_HDF5_MAX_RANK];
    choose_tile(plane, extent);
    if (!spans_steps(plane, extent))
        return 0;
    double bytes = cs_element_size(plane->array->element), tiles = 1;
    for (int axis = 0; axis < plane->array->rank; axis++) {
        double length = (double)plane->array->shape[axis];
        if (axis == plane->step_axis) {
            bytes *= fmin((double)extent[axis], length);
        } else if (axis == plane->lat_axis || axis == plane->lon_axis || axis == plane->lead_axis ||
                   axis == plane->version_axis) {
            bytes *= length;
            tiles *= ceil(length / (double)extent[axis]);
        }
    }
    return bytes + tiles * CS_KEPT_CHUNK_OVERHEAD;
}

// Planes of one array that lie in the same tiles.
typedef struct {
    const cs_plane_target *targets;
    int count;
    int64_t extent[CS_HDF5_MAX_RANK]; // of a tile
    cs_tile *tile;
    cs_plane_band *band;
    int64_t first_row, end_row; // in the file's order, from the start of a tile
    double inflated, taken;     // bytes, for the cache
} group;

static void aim_tile(group *self, int64_t row, int64_t column) {
    const cs_plane *plane = &self->targets->plane;
    cs_tile *tile = self->tile;
    int lat = plane->lat_axis, lon = plane->lon_axis;
    for (int axis = 0; axis < plane->array->rank; axis++) {
        tile->start[axis] = plane->at[axis] - plane->at[axis] % self->extent[axis];
        tile->count[axis] = self->extent[axis];
    }
    tile->count[lat] = self->extent[lat];
    tile->start[lat] = row;
    tile->start[lon] = column;
    if (!plane->array->chunk[0] && lat < lon)
        tile->count[lat] = CS_MIN(self->extent[lat], self->end_row - row);
    else if (!plane->array->chunk[0])
        tile->count[lon] = CS_MIN(self->extent[lon], self->band->grid->width - column);
}

// What is kept of the tile for each plane: its rows and columns, at as many steps as there is room for.
static cs_chunk_key choose_part(const group *self) {
    const cs_plane *plane = &self->targets->plane;
    const cs_tile *tile = self->tile;
    cs_chunk_key key = {.array = (uintptr_t)plane->array};
    key.count[plane->lat_axis] = 1;
    for (int axis = 0; axis < plane->array->rank; axis++) {
        int64_t start = tile->start[axis],
                length = CS_MIN(tile->count[axis], plane->array->shape[axis] - start);
        key.start[axis] = start;
        key.count[axis] = length;
        if (axis == plane->step_axis) {
            int64_t steps = CS_MIN(tile->count[axis], plane->array->shape[axis]);
            int64_t window = CS_MAX(1, (int64_t)((double)steps * self->band->kept_share));
            key.start[axis] = plane->at[axis] - (plane->at[axis] - start) % window;
            key.count[axis] = CS_MIN(window, start + length - key.start[axis]);
        } else if (axis != plane->lat_axis && axis != plane->lon_axis && axis != plane->lead_axis) {
            key.count[axis] = 0;
            for (int k = 0; k < self->count; k++)
                key.planes = cs_random_key(key.planes, (uint64_t)self->targets[k].plane.at[axis]);
        }
    }
    return key;
}

// Where one plane's values lie in a part; the values are not set.
static cs_tile box_in_part(const cs_chunk_key *key, const cs_plane *plane, size_t *bytes) {
    cs_tile box = {0};
    box.count[plane->lat_axis] = 1;
    *bytes = (size_t)cs_element_size(plane->array->element);
    for (int axis = 0; axis < plane->array->rank; axis++) {
        box.start[axis] = key->count[axis] ? key->start[axis] : plane->at[axis];
        box.count[axis] = CS_MAX(key->count[axis], 1);
        *bytes *= (size_t)box.count[axis];
    }
    return box;
}

// Reads the tile that has been aimed at by way of the cache. Without `wait` it may leave that undone.
static bool read_kept(group *self, bool wait, bool *done, cs_error *error) {
    const cs_plane *plane = &self->targets->plane;
    cs_chunk_cache *cache = self->band->cache;
    cs_chunk_key key = choose_part(self);
    size_t bytes;
    box_in_part(&key, plane, &bytes);
    cs_kept_chunk *part = cs_chunk_cache_acquire(cache, &key, bytes * self->count, wait);
    *done = part != NULL;
    if (!part)
        return true;
    bool fresh = !part->filled, filled = !fresh || cs_array_fetch(plane->array, self->tile, error),
         ok = filled;
    for (int k = 0; filled && k < self->count; k++) {
        cs_tile box = box_in_part(&key, &self->targets[k].plane, &bytes);
        box.values = part->values + k * bytes;
        if (fresh)
            cs_tile_copy_box(plane->array, self->tile, &box);
        ok = ok && store_tile(&self->targets[k], 1, &box, self->band, error);
    }
    cs_chunk_cache_release(cache, part, filled);
    double step_bytes = (double)self->count * cs_element_size(plane->array->element) *
                        (double)(key.count[plane->lat_axis] * key.count[plane->lon_axis]);
    self->taken += step_bytes;
    for (int axis = 0; axis < plane->array->rank; axis++)
        step_bytes *=
            runs_in_time(plane, axis) ? (double)CS_MIN(self->extent[axis], plane->array->shape[axis]) : 1;
    self->inflated += fresh ? step_bytes : 0;
    return ok;
}

// A tile that another thread is inflating waits for the second pass, so that threads inflate side by side.
static bool read_tiles(group *self, cs_error *error) {
    const cs_plane *plane = &self->targets->plane;
    int64_t height = self->extent[plane->lat_axis], width = self->extent[plane->lon_axis];
    int64_t across = CS_CEIL_DIV(self->band->grid->width, width);
    int64_t tiles = CS_CEIL_DIV(self->end_row - self->first_row, height) * across;
    bool kept = self->band->cache && spans_steps(plane, self->extent), ok = true;
    bool *done = kept ? cs_alloc((size_t)tiles, sizeof *done) : NULL;
    for (int pass = 0; pass <= kept; pass++) {
        for (int64_t i = 0; ok && i < tiles; i++) {
            if (kept && done[i])
                continue;
            aim_tile(self, self->first_row + i / across * height, i % across * width);
            ok = kept ? read_kept(self, pass > 0, &done[i], error)
                      : cs_array_fetch(plane->array, self->tile, error) &&
                            store_tile(self->targets, self->count, self->tile, self->band, error);
        }
    }
    if (kept)
        cs_chunk_cache_count(self->band->cache, self->inflated, self->taken);
    free(done);
    return ok;
}

// Brings the planes that share tiles with the first to the front.
static group form_group(cs_plane_target *targets, int count, cs_tile *tile, cs_plane_band *band) {
    group formed = {.targets = targets, .count = 1, .tile = tile, .band = band};
    const cs_plane *plane = &targets->plane;
    choose_tile(plane, formed.extent);
    for (int k = 1; k < count; k++) {
        if (share_tiles(plane, &targets[k].plane, formed.extent)) {
            cs_plane_target partner = targets[k];
            targets[k] = targets[formed.count];
            targets[formed.count++] = partner;
        }
    }
    const cs_grid *grid = band->grid;
    formed.first_row = grid->row_of[0] == 0 ? band->first_row : grid->height - band->first_row - band->rows;
    formed.end_row = formed.first_row + band->rows;
    // Lines of latitude may start and end with the band.
    if (plane->array->chunk[0] || plane->lon_axis < plane->lat_axis)
        formed.first_row -= formed.first_row % formed.extent[plane->lat_axis];
    return formed;
}

bool cs_planes_read(cs_plane_target *targets, int count, cs_plane_band *band, cs_error *error) {
    cs_tile tile = cs_tile_take();
    bool ok = true;
    for (int first = 0; ok && first < count;) {
        group sharing = form_group(targets + first, count - first, &tile, band);
        ok = read_tiles(&sharing, error);
        first += sharing.count;
    }
    cs_decode_finish();
    band->bytes += tile.bytes_read;
    cs_tile_give_back(&tile);
    return ok;
}
