#include "io/onnx/call.h"

#include "core/base/numeric.h"

#include <math.h>
#include <string.h>

int64_t cs_as_whole(double value) {
    return (int64_t)fmax(fmin(value, 0x1p40), -0x1p40);
}

const Onnx__Attribute *cs_call_attribute(const cs_call *call, const char *name) {
    for (size_t i = 0; i < call->node->n_attributes; i++)
        if (strcmp(call->node->attributes[i]->name, name) == 0)
            return call->node->attributes[i];
    return NULL;
}

int64_t cs_call_whole(const cs_call *call, const char *name, int64_t fallback) {
    const Onnx__Attribute *attribute = cs_call_attribute(call, name);
    return attribute ? cs_as_whole((double)attribute->whole) : fallback;
}

double cs_call_real(const cs_call *call, const char *name, double fallback) {
    const Onnx__Attribute *attribute = cs_call_attribute(call, name);
    return attribute ? attribute->real : fallback;
}

const char *cs_call_text(const cs_call *call, const char *name, const char *fallback) {
    const Onnx__Attribute *attribute = cs_call_attribute(call, name);
    return attribute ? attribute->text : fallback;
}

bool cs_call_list(const cs_call *call, const char *name, int input, cs_wholes *list) {
    const Onnx__Attribute *attribute = cs_call_attribute(call, name);
    const cs_array *array = input == CS_NONE ? NULL : call->inputs[input];
    const double count = array ? cs_array_count(array) : attribute ? (double)attribute->n_wholes : 0;
    *list = (cs_wholes){0};
    if (count > CS_COUNT(list->at))
        return cs_fail(call->error, "its %s has %.0f entries, which is too many", name, count);
    for (int i = 0; i < count && (array || attribute); i++)
        list->at[list->count++] = cs_as_whole(array ? cs_array_at(array, i) : (double)attribute->wholes[i]);
    return true;
}

bool cs_call_axis(const cs_call *call, int64_t given, int rank, int *axis) {
    if (given < -rank || given >= rank)
        return cs_fail(call->error, "it names axis %lld of %d", (long long)given, rank);
    *axis = (int)(given < 0 ? given + rank : given);
    return true;
}

bool cs_call_named_axis(const cs_call *call, int fallback, int rank, int *axis) {
    return cs_call_axis(call, cs_call_whole(call, "axis", fallback), rank, axis);
}

bool cs_call_axes(const cs_call *call, int input, int rank, unsigned *axes) {
    cs_wholes list;
    *axes = 0;
    if (!cs_call_list(call, "axes", input, &list))
        return false;
    for (int i = 0, axis; i < list.count; i++) {
        if (!cs_call_axis(call, list.at[i], rank, &axis))
            return false;
        if (*axes >> axis & 1)
            return cs_fail(call->error, "it names axis %d twice", axis);
        *axes |= 1U << axis;
    }
    return true;
}
