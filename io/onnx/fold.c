#include "io/onnx/fold.h"

#include "core/base/numeric.h"

#include <math.h>
#include <string.h>

double *cs_fold_allocate(const cs_call *call, cs_array *array) {
    const double count = cs_array_count(array);
    if ((*call->computed += count) > CS_MOST_COMPUTED) {
        cs_error_set(call->error, CS_EXIT_FAILED,
                     "the graph computes over %d constant values; export it with its constants folded",
                     CS_MOST_COMPUTED);
        return NULL;
    }
    double *values = cs_onnx_take(call->pool, (size_t)count, sizeof *values);
    array->name = call->node->outputs[0];
    array->data = (const char *)values;
    array->type = CS_DOUBLE;
    cs_array_pack(array);
    return values;
}

static bool copy_packed(const cs_call *call, const cs_array *source, bool truncates, cs_array *copy) {
    *copy = *source;
    double *values = cs_fold_allocate(call, copy);
    for (int64_t i = 0, count = cs_as_whole(cs_array_count(source)); values && i < count; i++)
        values[i] = truncates ? trunc(cs_array_at(source, i)) : cs_array_at(source, i);
    return values != NULL;
}

static bool shape_from(const cs_call *call, const cs_wholes *dims, cs_array *shape) {
    bool fits = dims->count <= CS_ONNX_RANK;
    *shape = (cs_array){.rank = fits ? dims->count : 0};
    for (int axis = 0; axis < shape->rank; axis++) {
        shape->dims[axis] = dims->at[axis];
        fits = fits && dims->at[axis] >= 0 && dims->at[axis] <= CS_ONNX_LONGEST_AXIS;
    }
    return fits || cs_fail(call->error, "its result would have over %d axes, or one of an impossible length",
                           CS_ONNX_RANK);
}

bool cs_fold_constant(const cs_call *call, cs_array *result) {
    if (call->node->n_attributes != 1)
        return cs_fail(call->error, "it needs one value");
    const Onnx__Attribute *given = call->node->attributes[0];
    const bool whole = given->type == CS_ONE_WHOLE || given->type == CS_WHOLES;
    const bool listed = given->type == CS_REALS || given->type == CS_WHOLES;
    *result = (cs_array){.type = whole ? CS_INT64 : CS_FLOAT, .whole = whole, .rank = listed};
    result->dims[0] = (int64_t)(whole ? given->n_wholes : given->n_reals);
    result->data = whole ? (const char *)(listed && given->wholes ? given->wholes : &given->whole)
                         : (const char *)(listed && given->reals ? given->reals : &given->real);
    cs_array_pack(result);
    if (given->tensor && !cs_array_of_tensor(result, given->tensor, call->folder, call->pool, call->error))
        return false;
    result->name = call->node->outputs[0];
    return true;
}

// PyTorch stores equal tensors once, and names the others by Identity. They are separate parameters.
bool cs_fold_identity(const cs_call *call, cs_array *result) {
    *result = *call->inputs[0];
    result->name = call->node->outputs[0];
    return true;
}

bool cs_fold_cast(const cs_call *call, cs_array *result) {
    const int64_t to = cs_call_whole(call, "to", 0);
    const bool whole = call->inputs[1] ? call->inputs[1]->whole : to == CS_INT32 || to == CS_INT64;
    if (!whole && !call->inputs[1] && to != CS_FLOAT && to != CS_DOUBLE && to != CS_HALF && to != CS_BFLOAT)
        return cs_fail(call->error, "it casts to ONNX's type %lld, which is not read", (long long)to);
    *result = *call->inputs[0];
    if (whole && !result->whole && !copy_packed(call, call->inputs[0], true, result))
        return false;
    result->whole = whole;
    return true;
}

static int64_t clamp_index(int64_t index, int64_t size, int64_t least, int64_t most) {
    return CS_MIN(CS_MAX(index < 0 ? index + size : index, least), most);
}

bool cs_fold_shape(const cs_call *call, cs_array *result) {
    const int rank = call->inputs[0]->rank;
    const int64_t first = clamp_index(cs_call_whole(call, "start", 0), rank, 0, rank);
    const int64_t end = clamp_index(cs_call_whole(call, "end", rank), rank, first, rank);
    *result = (cs_array){.whole = true, .rank = 1, .dims = {end - first}};
    double *values = cs_fold_allocate(call, result);
    for (int64_t axis = first; values && axis < end; axis++)
        values[axis - first] = (double)call->inputs[0]->dims[axis];
    return values != NULL;
}

bool cs_fold_filled(const cs_call *call, cs_array *result) {
    static const float ZERO = 0;
    const Onnx__Attribute *given = cs_call_attribute(call, "value");
    cs_array value = {.data = (const char *)&ZERO, .type = CS_FLOAT}, shape;
    cs_wholes dims;
    if (!cs_call_list(call, "shape", 0, &dims) || !shape_from(call, &dims, &shape) ||
        (given && given->tensor && !cs_array_of_tensor(&value, given->tensor, NULL, call->pool, call->error)))
        return false;
    if (cs_array_count(&value) != 1)
        return cs_fail(call->error, "its value is not one number");
    value.rank = 0;
    value.name = call->node->outputs[0];
    *result = cs_array_broadcast(&value, &shape);
    return true;
}

bool cs_fold_range(const cs_call *call, cs_array *result) {
    double bounds[3];
    for (int i = 0; i < 3; i++) {
        if (cs_array_count(call->inputs[i]) != 1)
            return cs_fail(call->error, "its inputs are not single numbers");
        bounds[i] = cs_array_at(call->inputs[i], 0);
    }
    const int64_t count = CS_MAX(cs_as_whole(ceil((bounds[1] - bounds[0]) / bounds[2])), 0);
    *result = (cs_array){.whole = call->inputs[0]->whole, .rank = 1, .dims = {count}};
    double *values = cs_fold_allocate(call, result);
    for (int64_t i = 0; values && i < count; i++)
        values[i] = bounds[0] + (double)i * bounds[2];
    return values != NULL;
}

// Whether the shapes differ only in axes of length 1. If so, `shape` gets the strides.
static bool keep_strides(const cs_array *source, cs_array *shape) {
    for (int axis = 0, own = 0; axis < shape->rank; axis++) {
        while (own < source->rank && source->dims[own] == 1)
            own++;
        if (shape->dims[axis] != 1 && (own == source->rank || source->dims[own] != shape->dims[axis]))
            return false;
        shape->strides[axis] = shape->dims[axis] == 1 ? 0 : source->strides[own++];
    }
    return true;
}

static bool reshape(const cs_call *call, const cs_wholes *dims, cs_array *result) {
    cs_array source = *call->inputs[0];
    if (!shape_from(call, dims, result))
        return false;
    if (cs_array_count(result) != cs_array_count(&source))
        return cs_fail(call->error, "the new shape does not hold its input's values");
    bool uniform = true;
    for (int axis = 0; axis < source.rank; axis++)
        uniform = uniform && source.strides[axis] == 0;
    const bool is_view = uniform || keep_strides(&source, result);
    if (!is_view && !cs_array_is_packed(&source) && !copy_packed(call, call->inputs[0], false, &source))
        return false;
    result->name = source.name;
    result->data = source.data;
    result->type = source.type;
    result->whole = source.whole;
    if (!is_view)
        cs_array_pack(result);
    return true;
}

bool cs_fold_reshape(const cs_call *call, cs_array *result) {
    const cs_array *source = call->inputs[0];
    cs_wholes dims;
    if (!cs_call_list(call, "shape", 1, &dims))
        return false;
    double known = 1;
    int open = CS_NONE;
    for (int axis = 0; axis < dims.count; axis++) {
        if (dims.at[axis] == 0 && axis < source->rank && !cs_call_whole(call, "allowzero", 0))
            dims.at[axis] = source->dims[axis];
        if (dims.at[axis] == -1)
            open = axis;
        else
            known *= (double)dims.at[axis];
    }
    if (open != CS_NONE)
        dims.at[open] = cs_as_whole(cs_array_count(source) / known);
    return reshape(call, &dims, result);
}

bool cs_fold_flatten(const cs_call *call, cs_array *result) {
    const cs_array *source = call->inputs[0];
    const int64_t split = clamp_index(cs_call_whole(call, "axis", 1), source->rank, 0, source->rank);
    double sides[2] = {1, 1};
    for (int axis = 0; axis < source->rank; axis++)
        sides[axis >= split] *= (double)source->dims[axis];
    return reshape(call, &(cs_wholes){2, {cs_as_whole(sides[0]), cs_as_whole(sides[1])}}, result);
}

bool cs_fold_squeeze(const cs_call *call, cs_array *result) {
    const cs_array *source = call->inputs[0];
    cs_wholes dims = {0};
    unsigned axes;
    if (!cs_call_axes(call, 1, source->rank, &axes))
        return false;
    for (int axis = 0; axis < source->rank; axis++)
        if (axes ? !(axes >> axis & 1) : source->dims[axis] != 1)
            dims.at[dims.count++] = source->dims[axis];
    return reshape(call, &dims, result);
}

bool cs_fold_unsqueeze(const cs_call *call, cs_array *result) {
    const cs_array *source = call->inputs[0];
    cs_wholes dims;
    unsigned axes;
    if (!cs_call_list(call, "axes", 1, &dims) || !cs_call_axes(call, 1, dims.count + source->rank, &axes))
        return false;
    dims.count += source->rank;
    for (int axis = 0, own = 0; axis < CS_MIN(dims.count, CS_ONNX_RANK); axis++)
        dims.at[axis] = axes >> axis & 1 ? 1 : source->dims[own++];
    return reshape(call, &dims, result);
}

bool cs_fold_order(const cs_call *call, int order[CS_ONNX_RANK]) {
    const int rank = call->inputs[0]->rank;
    cs_wholes given;
    unsigned seen = 0;
    if (!cs_call_list(call, "perm", CS_NONE, &given))
        return false;
    for (int axis = 0; axis < rank; seen |= 1U << order[axis++])
        if (!cs_call_axis(call, given.count ? given.at[axis] : rank - 1 - axis, rank, &order[axis]))
            return false;
    return seen + 1 == 1U << rank || cs_fail(call->error, "its perm does not name each axis once");
}

bool cs_fold_transpose(const cs_call *call, cs_array *result) {
    const cs_array *source = call->inputs[0];
    int order[CS_ONNX_RANK] = {0};
    if (!cs_fold_order(call, order))
        return false;
    *result = *source;
    for (int axis = 0; axis < source->rank; axis++) {
        result->dims[axis] = source->dims[order[axis]];
        result->strides[axis] = source->strides[order[axis]];
    }
    return true;
}

static bool widen(const cs_call *call, cs_array *shape, const cs_array *array) {
    return cs_array_widen(shape, array) || cs_fail(call->error, "its shapes do not broadcast");
}

bool cs_fold_expand(const cs_call *call, cs_array *result) {
    cs_wholes dims;
    cs_array shape;
    if (!cs_call_list(call, "shape", 1, &dims) || !shape_from(call, &dims, &shape) ||
        !widen(call, &shape, call->inputs[0]))
        return false;
    *result = cs_array_broadcast(call->inputs[0], &shape);
    return true;
}

bool cs_fold_slices(const cs_call *call, cs_slice slices[CS_ONNX_RANK]) {
    const cs_array *source = call->inputs[0];
    cs_wholes starts, ends, axes, steps;
    if (!cs_call_list(call, "starts", 1, &starts) || !cs_call_list(call, "ends", 2, &ends) ||
        !cs_call_list(call, "axes", 3, &axes) || !cs_call_list(call, "steps", 4, &steps))
        return false;
    for (int axis = 0; axis < CS_ONNX_RANK; axis++)
        slices[axis] = (cs_slice){0, source->dims[axis], 1};
    for (int i = 0, axis; i < starts.count; i++) {
        if (!cs_call_axis(call, axes.count ? axes.at[i] : i, source->rank, &axis))
            return false;
        const int64_t size = source->dims[axis], step = steps.count ? steps.at[i] : 1, back = step < 0;
        if (step == 0 || ends.count != starts.count)
            return cs_fail(call->error, "it has a step of 0, or not as many ends as starts");
        const int64_t first = clamp_index(starts.at[i], size, 0, size - back);
        const int64_t end = clamp_index(ends.at[i], size, -back, size - back);
        const int64_t count = (int64_t)fmax(ceil((double)(end - first) / (double)step), 0);
        slices[axis] = (cs_slice){CS_MAX(first, 0), count, count > 1 ? step : 1};
    }
    return true;
}

bool cs_fold_slice(const cs_call *call, cs_array *result) {
    cs_slice slices[CS_ONNX_RANK];
    if (!cs_fold_slices(call, slices))
        return false;
    *result = *call->inputs[0];
    for (int axis = 0; axis < result->rank; axis++) {
        result->data += slices[axis].count ? slices[axis].first * result->strides[axis] : 0;
        result->dims[axis] = slices[axis].count;
        result->strides[axis] *= slices[axis].step;
    }
    return true;
}

// The values that one step along the axis skips. The array has passed cs_fold_allocate.
static int64_t values_after(const cs_array *array, int axis) {
    int64_t count = cs_array_count(array) > 0;
    while (++axis < array->rank)
        count *= array->dims[axis];
    return count;
}

bool cs_fold_gather(const cs_call *call, cs_array *result) {
    const cs_array *source = call->inputs[0], *indices = call->inputs[1];
    cs_wholes dims = {0};
    int axis;
    if (!cs_call_named_axis(call, 0, source->rank, &axis))
        return false;
    for (int i = 0; i < source->rank; i++)
        for (int j = 0; j < (i == axis ? indices->rank : 1); j++)
            dims.at[dims.count++] = i == axis ? indices->dims[j] : source->dims[i];
    double *values = shape_from(call, &dims, result) ? cs_fold_allocate(call, result) : NULL;
    if (!values)
        return false;
    result->whole = source->whole;
    const int64_t inner = values_after(result, axis + indices->rank - 1), size = source->dims[axis];
    const int64_t picks = cs_as_whole(cs_array_count(indices)), count = (int64_t)cs_array_count(result);
    for (int64_t i = 0; inner && picks && i < count; i++) {
        const int64_t index = cs_as_whole(cs_array_at(indices, i / inner % picks));
        if (index < -size || index >= size)
            return cs_fail(call->error, "it takes entry %lld of %lld", (long long)index, (long long)size);
        values[i] =
            cs_array_at(source, (i / inner / picks * size + (index + size) % size) * inner + i % inner);
    }
    return true;
}

bool cs_fold_concat(const cs_call *call, cs_array *result) {
    int axis;
    *result = *call->inputs[0];
    if (!cs_call_named_axis(call, 0, result->rank, &axis))
        return false;
    for (int i = 1; i < call->count; i++) {
        const cs_array *part = call->inputs[i];
        bool fits = part && part->rank == result->rank;
        for (int other = 0; fits && other < result->rank; other++)
            fits = other == axis || part->dims[other] == result->dims[other];
        if (!fits || (result->dims[axis] += part->dims[axis]) > CS_ONNX_LONGEST_AXIS)
            return cs_fail(call->error, "the shapes of its inputs do not fit together");
    }
    double *values = cs_fold_allocate(call, result);
    if (!values)
        return false;
    const int64_t inner = values_after(result, axis), count = (int64_t)cs_array_count(result);
    for (int64_t outer = 0, done = 0; done < count; outer++)
        for (int i = 0; i < call->count; i++)
            for (int64_t j = 0, run = call->inputs[i]->dims[axis] * inner; j < run; j++)
                values[done++] = cs_array_at(call->inputs[i], outer * run + j);
    return true;
}

static double remainder_of(double a, double b, bool keeps_sign) {
    const double rest = fmod(a, b);
    return keeps_sign || rest == 0 || (rest < 0) == (b < 0) ? rest : rest + b;
}

// clang-format off
#define ELEMENTWISE(X)                                                                                       \
    X(Add, a + b) X(Sub, a - b) X(Mul, (a) * b) X(Div, whole ? trunc(a / b) : a / b)                         \
    X(Mod, remainder_of(a, b, keeps_sign)) X(Pow, pow(a, b)) X(Min, fmin(a, b)) X(Max, fmax(a, b))           \
    X(Neg, -a) X(Abs, fabs(a)) X(Floor, floor(a)) X(Ceil, ceil(a)) X(Sqrt, sqrt(a)) X(Reciprocal, 1 / a)     \
    X(Equal, a == b) X(Less, a < b) X(Greater, a > b) X(Not, a == 0) X(Where, a != 0 ? b : c)
// clang-format on

#define NAME(name, formula) #name,
#define NUMBER(name, formula) IS_##name,
#define CASE(name, formula)                                                                                  \
    case IS_##name:                                                                                          \
        return formula;

enum { ELEMENTWISE(NUMBER) };

static double apply(int which, double a, double b, double c, bool whole, bool keeps_sign) {
    switch (which) {
        ELEMENTWISE(CASE)
    default:
        return NAN;
    }
}

bool cs_fold_elementwise(const cs_call *call, cs_array *result) {
    static const char *const NAMES[] = {ELEMENTWISE(NAME)};
    int which = 0;
    while (which < CS_COUNT(NAMES) && strcmp(NAMES[which], call->node->op_type) != 0)
        which++;
    *result = (cs_array){.whole = call->inputs[which == IS_Where]->whole};
    for (int i = 0; i < call->count; i++)
        if (!widen(call, result, call->inputs[i]))
            return false;
    cs_array operands[3];
    for (int i = 0; i < 3; i++)
        operands[i] = cs_array_broadcast(call->inputs[i < call->count ? i : 0], result);
    const bool keeps_sign = cs_call_whole(call, "fmod", 0);
    double *values = cs_fold_allocate(call, result);
    for (int64_t i = 0, count = cs_as_whole(cs_array_count(result)); values && i < count; i++)
        values[i] = apply(which, cs_array_at(&operands[0], i), cs_array_at(&operands[1], i),
                          cs_array_at(&operands[2], i), result->whole, keeps_sign);
    return values != NULL;
}
