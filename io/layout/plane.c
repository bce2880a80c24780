#include "io/layout/plane.h"

#include "core/base/numeric.h"
#include "core/net/objective.h"

#include <string.h>

// A tile of a contiguous array stays in the second-level cache, and a run of interleaved pixels in the first.
enum { TILE_BYTES = 256 << 10, RUN = 2048, INTERLEAVED_RUN = 192 };

cs_plane cs_plane_of(const cs_array *array, int lat_axis, int lon_axis) {
    return (cs_plane){.array = array,
                      .lat_axis = lat_axis,
                      .lon_axis = lon_axis,
                      .step_axis = -1,
                      .encoding = CS_PLAIN_ENCODING};
}

// Without arithmetic on subnormal floats, which a thread may be set to flush.
CS_INLINE float from_float16(uint16_t half) {
    int32_t size = half & 0x7fff;
    union {
        int32_t bits;
        float value;
    } normal = {(size << 13) + (size >= 0x7c00 ? 224 << 23 : 112 << 23)};
    float subnormal = (float)size * 0x1p-24F, value = size < 0x400 ? subnormal : normal.value;
    return half & 0x8000 ? -value : value;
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
        LOAD(uint16_t, from_float16);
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

static bool store_labels(const cs_plane_target *target, const float *stored, int count, int64_t pixel,
                         cs_error *error) {
    float values[RUN];
    cs_decode(stored, count, &target->plane.encoding, cs_scaling_of(NULL, 0), 0, values);
    uint8_t *labels = target->labels + pixel;
    if (!to_labels(values, count, target->classes, labels))
        return true;
    int wrong = 0;
    while (!to_labels(values + wrong, 1, target->classes, labels + wrong))
        wrong++;
    const cs_array *array = target->plane.array;
    return cs_fail(error,
                   "%s: %s holds the label %g, which is outside the classes 0 to %d; correct it, mark such "
                   "pixels as unlabelled with -1 or 255, or raise --classes",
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
    bool plain = cs_element_size(plane->array->element) == 1 && encoding->scale == 1 && encoding->offset == 0;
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
    band->missing += cs_decode(stored, count, &target->plane.encoding, target->scaling, band->values,
                               target->fields + pixel);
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

static bool read_group(const cs_plane_target *targets, int count, const int64_t *extent, cs_tile *tile,
                       cs_plane_band *band, cs_error *error) {
    const cs_plane *plane = &targets->plane;
    const cs_array *array = plane->array;
    const cs_grid *grid = band->grid;
    int lat = plane->lat_axis, lon = plane->lon_axis;
    int64_t first = grid->row_of[0] == 0 ? band->first_row : grid->height - band->first_row - band->rows;
    int64_t end = first + band->rows;
    bool lines = !array->chunk[0];
    // Lines of latitude may start and end with the band.
    if (!lines || lon < lat)
        first -= first % extent[lat];
    for (int64_t i = first; i < end; i += extent[lat]) {
        for (int64_t j = 0; j < grid->width; j += extent[lon]) {
            for (int axis = 0; axis < array->rank; axis++) {
                tile->start[axis] = plane->at[axis] - plane->at[axis] % extent[axis];
                tile->count[axis] = extent[axis];
            }
            tile->start[lat] = i;
            tile->start[lon] = j;
            if (lines && lat < lon)
                tile->count[lat] = CS_MIN(extent[lat], end - i);
            else if (lines)
                tile->count[lon] = CS_MIN(extent[lon], grid->width - j);
            if (!cs_array_fetch(array, tile, error) || !store_tile(targets, count, tile, band, error))
                return false;
        }
    }
    return true;
}

bool cs_planes_read(cs_plane_target *targets, int count, cs_plane_band *band, cs_error *error) {
    cs_tile tile = {0};
    bool ok = true;
    for (int first = 0, end; ok && first < count; first = end) {
        int64_t extent[CS_HDF5_MAX_RANK];
        choose_tile(&targets[first].plane, extent);
        end = first + 1;
        for (int k = end; k < count; k++) {
            if (share_tiles(&targets[first].plane, &targets[k].plane, extent)) {
                cs_plane_target partner = targets[k];
                targets[k] = targets[end];
                targets[end++] = partner;
            }
        }
        ok = read_group(targets + first, end - first, extent, &tile, band, error);
    }
    cs_decode_finish();
    band->bytes += tile.bytes_read;
    cs_tile_free(&tile);
    return ok;
}
