#include "api/arrays.h"

#include "api/call.h"
#include "core/base/memory.h"
#include "io/field/limits.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_ATTRIBUTES = 10000 };
static const double MOST_BYTES = 0x1p62;

typedef struct {
    climseg_reader *read;
    void *context;
} reader;

typedef struct {
    const reader *source;
    const int64_t *start, *count;
    void *values;
    int status;
} request;

static void pass_request(void *context) {
    request *own = context;
    own->status = own->source->read(own->source->context, own->start, own->count, own->values);
}

static bool read_box(void *readers, int variable, const int64_t *start, const int64_t *count, void *values) {
    request own = {(const reader *)readers + variable, start, count, values, 0};
    cs_call_back(pass_request, &own);
    return own.status == 0;
}

static bool check_name(const char *name, cs_error *error) {
    return strlen(name) < CS_VARIABLE_NAME_SIZE ||
           cs_fail_usage(error, "the name %.40s... is longer than the limit of %d bytes", name,
                         CS_VARIABLE_NAME_SIZE - 1);
}

static bool copy_attributes(cs_memory_variable *own, const char *const *texts, cs_error *error) {
    int count = 0;
    for (; texts && texts[count]; count += 2) {
        if (!texts[count + 1])
            return cs_fail_usage(error, "its attribute %.200s has no value", texts[count]);
        if (count / 2 == MOST_ATTRIBUTES)
            return cs_fail_usage(error, "it has more than the limit of %d attributes", MOST_ATTRIBUTES);
    }
    own->attributes = cs_alloc((size_t)count + 1, sizeof(char *));
    for (int i = 0; i < count; i++)
        own->attributes[i] = cs_copy_text(texts[i]);
    return true;
}

static bool copy_dimensions(cs_memory_variable *own, const climseg_array *array, cs_error *error) {
    for (int axis = 0; array->dimensions && array->dimensions[axis]; axis++) {
        if (axis == CS_HDF5_MAX_RANK)
            return cs_fail_usage(error, "it has more than the limit of %d dimensions", CS_HDF5_MAX_RANK);
        if (!array->shape || array->shape[axis] < 0)
            return cs_fail_usage(error, "its shape is NULL, or has a negative length");
        if (!check_name(array->dimensions[axis], error))
            return false;
        own->dimensions[axis] = cs_copy_text(array->dimensions[axis]);
        own->shape[own->rank++] = array->shape[axis];
    }
    double dense = cs_element_size(own->element), span = 0;
    for (int axis = own->rank - 1; axis >= 0; axis--) {
        own->strides[axis] = array->strides ? array->strides[axis] : (int64_t)dense;
        dense *= (double)CS_MAX(own->shape[axis], 1);
        span += fabs((double)own->strides[axis]) * (double)own->shape[axis];
        if (dense > MOST_BYTES || span > MOST_BYTES)
            return cs_fail_usage(error, "its shape or its strides reach beyond any memory");
    }
    return true;
}

static bool copy_array(cs_memory_variable *own, const climseg_array *array, cs_error *error) {
    static const cs_element ELEMENTS[] = {[CLIMSEG_FLOAT32] = CS_ELEMENT_FLOAT32,
                                          [CLIMSEG_FLOAT64] = CS_ELEMENT_FLOAT64,
                                          [CLIMSEG_INT16] = CS_ELEMENT_INT16,
                                          [CLIMSEG_INT32] = CS_ELEMENT_INT32,
                                          [CLIMSEG_INT64] = CS_ELEMENT_INT64};
    if (!copy_attributes(own, array->attributes, error))
        return false;
    if (!array->name[0])
        return true;
    if (array->type < CLIMSEG_FLOAT32 || array->type > CLIMSEG_INT64)
        return cs_fail_usage(error, "its type is %d, which is no climseg_type", (int)array->type);
    if (!array->values == !array->read)
        return cs_fail_usage(error, "it must have either values or a function to read them");
    own->element = ELEMENTS[array->type];
    own->values = array->values;
    return copy_dimensions(own, array, error);
}

bool cs_arrays_copy(cs_memory_data *data, const climseg_array *arrays, int count, cs_error *error) {
    if (!arrays || count < 1 || count > CS_MAX_FILE_VARIABLES)
        return cs_fail_usage(error, "there must be from 1 to %d arrays, not %d", CS_MAX_FILE_VARIABLES,
                             arrays ? count : 0);
    reader *readers = data->context = cs_alloc((size_t)count, sizeof *readers);
    data->variables = cs_alloc((size_t)count, sizeof *data->variables);
    data->read = read_box;
    data->count = count;
    for (int i = 0; i < count; i++) {
        if (!arrays[i].name)
            return cs_fail_usage(error, "array %d has no name", i);
        if (!check_name(arrays[i].name, error))
            return false;
        for (int earlier = 0; earlier < i; earlier++)
            if (strcmp(arrays[earlier].name, arrays[i].name) == 0)
                return cs_fail_usage(error, "two arrays have the name '%s'", arrays[i].name);
        readers[i] = (reader){arrays[i].read, arrays[i].context};
        data->variables[i].name = cs_copy_text(arrays[i].name);
        if (!copy_array(&data->variables[i], &arrays[i], error)) {
            cs_error_prefix(error, "array '%s'", arrays[i].name);
            return false;
        }
    }
    return true;
}

void cs_arrays_free(cs_memory_data *data) {
    for (int i = 0; i < data->count; i++) {
        cs_memory_variable *own = &data->variables[i];
        for (char **text = own->attributes; text && *text; text++)
            free(*text);
        for (int axis = 0; axis < own->rank; axis++)
            free(own->dimensions[axis]);
        free((void *)own->attributes);
        free(own->name);
    }
    free(data->variables);
    free(data->context);
    *data = (cs_memory_data){0};
}
