#include "io/onnx/array.h"

#include "core/base/numeric.h"
#include "io/file/files.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "ONNX's raw data is little-endian");

// 0 for a type that is not read.
static int size_of(int type) {
    static const int SIZES[] = {[CS_FLOAT] = 4, [CS_INT32] = 4,  [CS_INT64] = 8, [CS_BOOL] = 1,
                                [CS_HALF] = 2,  [CS_DOUBLE] = 8, [CS_BFLOAT] = 2};
    return type >= 0 && type < CS_COUNT(SIZES) ? SIZES[type] : 0;
}

static double from_half(unsigned bits) {
    const int exponent = (int)(bits >> 10 & 31), fraction = (int)(bits & 1023);
    const double size = exponent == 31 ? INFINITY
                        : exponent     ? ldexp(1024 + fraction, exponent - 25)
                                       : ldexp(fraction, -24);
    return bits >> 15 ? -size : size;
}

static double load(const char *place, int type) {
    union {
        float single;
        double real;
        int64_t int64;
        int32_t int32;
        uint32_t bits;
    } value = {.int64 = 0};
    memcpy(&value, place, size_of(type));
    if (type == CS_BFLOAT)
        value.bits <<= 16;
    return type == CS_FLOAT || type == CS_BFLOAT ? (double)value.single
           : type == CS_DOUBLE                   ? value.real
           : type == CS_HALF                     ? from_half(value.bits)
           : type == CS_INT32                    ? (double)value.int32
                                                 : (double)value.int64;
}

double cs_array_count(const cs_array *array) {
    double count = 1;
    for (int axis = 0; axis < array->rank; axis++)
        count *= (double)array->dims[axis];
    return count;
}

double cs_array_at(const cs_array *array, int64_t index) {
    int64_t offset = 0;
    for (int axis = array->rank - 1; axis >= 0 && index > 0; index /= array->dims[axis--])
        offset += index % array->dims[axis] * array->strides[axis];
    return load(array->data + offset, array->type);
}

void cs_array_copy(const cs_array *array, float *values) {
    const int64_t count = (int64_t)cs_array_count(array);
    if (array->type == CS_FLOAT && cs_array_is_packed(array))
        memcpy(values, array->data, count * sizeof *values);
    else
        for (int64_t i = 0; i < count; i++)
            values[i] = (float)cs_array_at(array, i);
}

void cs_array_pack(cs_array *array) {
    int64_t stride = cs_array_count(array) > 0 ? size_of(array->type) : 0;
    for (int axis = array->rank - 1; axis >= 0; stride *= array->dims[axis--])
        array->strides[axis] = stride;
}

bool cs_array_is_packed(const cs_array *array) {
    int64_t stride = size_of(array->type);
    for (int axis = array->rank - 1; axis >= 0; stride *= array->dims[axis--])
        if (array->dims[axis] != 1 && array->strides[axis] != stride)
            return false;
    return true;
}

bool cs_array_same(const cs_array *a, const cs_array *b) {
    bool same = a->name == b->name && a->data == b->data && a->rank == b->rank;
    for (int axis = 0; same && axis < a->rank; axis++)
        same = a->dims[axis] == b->dims[axis] && (a->dims[axis] == 1 || a->strides[axis] == b->strides[axis]);
    return same;
}

bool cs_array_widen(cs_array *shape, const cs_array *array) {
    const cs_array old = *shape;
    shape->rank = CS_MAX(old.rank, array->rank);
    for (int back = 1; back <= shape->rank; back++) {
        const int64_t a = back <= old.rank ? old.dims[old.rank - back] : 1;
        const int64_t b = back <= array->rank ? array->dims[array->rank - back] : 1;
        if (a != b && a != 1 && b != 1)
            return false;
        shape->dims[shape->rank - back] = a == 1 ? b : a;
    }
    return true;
}

cs_array cs_array_broadcast(const cs_array *array, const cs_array *shape) {
    cs_array wide = *array;
    wide.rank = shape->rank;
    for (int axis = 0, own = array->rank - shape->rank; axis < shape->rank; axis++, own++) {
        wide.dims[axis] = shape->dims[axis];
        wide.strides[axis] = own >= 0 && array->dims[own] > 1 ? array->strides[own] : 0;
    }
    return wide;
}

// A model must not make its reader open whatever file it likes.
static bool read_external(cs_array *array, const Onnx__Tensor *tensor, size_t size, const char *folder,
                          cs_onnx_pool *pool, cs_error *error) {
    const char *name = "";
    uint64_t offset = 0;
    for (size_t i = 0; i < tensor->n_external; i++) {
        const Onnx__Entry *entry = tensor->external[i];
        if (strcmp(entry->key, "location") == 0)
            name = entry->value;
        else if (strcmp(entry->key, "offset") == 0)
            offset = strtoull(entry->value, NULL, 10);
    }
    if (!folder || strchr(name, '/'))
        return cs_fail(error, "its values are in %.200s, but only files in the model's own folder are read",
                       name);
    const char *path = cs_onnx_keep(pool, cs_path_join(folder, name));
    if (!cs_is_file(path))
        return cs_fail(error, "its values are in %.200s, which is missing; copy it beside the model", name);
    array->data = cs_onnx_pool_read(pool, path, offset, &size, error);
    if (!array->data)
        cs_error_prefix(error, "%.200s", name);
    return array->data != NULL;
}

// Types of fewer than 32 bits lie in the low bytes of 32.
static bool take_listed(cs_array *array, const Onnx__Tensor *tensor) {
    const int type = array->type;
    const size_t count = type == CS_FLOAT    ? tensor->n_floats
                         : type == CS_DOUBLE ? tensor->n_doubles
                         : type == CS_INT64  ? tensor->n_int64s
                                             : tensor->n_int32s;
    array->data = type == CS_FLOAT    ? (const void *)tensor->floats
                  : type == CS_DOUBLE ? (const void *)tensor->doubles
                  : type == CS_INT64  ? (const void *)tensor->int64s
                                      : (const void *)tensor->int32s;
    for (int axis = 0; size_of(type) < 4 && axis < array->rank; axis++)
        array->strides[axis] *= type == CS_BOOL ? 4 : 2;
    return (double)count == cs_array_count(array);
}

bool cs_array_of_tensor(cs_array *array, const Onnx__Tensor *tensor, const char *folder, cs_onnx_pool *pool,
                        cs_error *error) {
    const int type = tensor->type;
    if (!size_of(type))
        return cs_fail(error, "its elements have ONNX's type %d, which is not read; export float32", type);
    if (tensor->n_dims > CS_ONNX_RANK)
        return cs_fail(error, "it has %zu axes, and the limit is %d", tensor->n_dims, CS_ONNX_RANK);
    *array = (cs_array){.name = tensor->name,
                        .data = "",
                        .type = type,
                        .whole = type == CS_INT32 || type == CS_INT64 || type == CS_BOOL,
                        .rank = (int)tensor->n_dims};
    bool fits = true;
    for (int axis = 0; axis < array->rank; axis++) {
        array->dims[axis] = tensor->dims[axis];
        fits = fits && array->dims[axis] >= 0 && array->dims[axis] <= CS_ONNX_LONGEST_AXIS;
    }
    const double bytes = cs_array_count(array) * size_of(type);
    if (!fits || bytes > CS_ONNX_MOST_BYTES)
        return cs_fail(error, "its shape is negative, or beyond the limit of 2 GiB");
    cs_array_pack(array);
    if (bytes == 0)
        return true;
    if (tensor->is_external)
        return read_external(array, tensor, (size_t)bytes, folder, pool, error);
    array->data = (const char *)tensor->raw.data;
    return (tensor->has_raw ? (double)tensor->raw.len == bytes : take_listed(array, tensor)) ||
           cs_fail(error, "its values do not fill its shape; export the model again");
}
