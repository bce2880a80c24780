#include "io/format/memory.h"

#include "core/base/memory.h"

#include <stdlib.h>
#include <string.h>

enum { TILE_BYTES = 128 << 10 }; // which stay in the cache until they are decoded

static const cs_memory_variable *variable_of(const cs_header *header, int variable) {
    const cs_memory_data *data = header->store->memory;
    if (variable != CS_GLOBAL)
        return &data->variables[header->variables[variable].id];
    for (int i = 0; i < data->count; i++)
        if (!data->variables[i].name[0])
            return &data->variables[i];
    return NULL;
}

static const cs_dimension *axis_of(cs_header *header, const cs_memory_variable *own, int axis,
                                   cs_error *error) {
    for (int i = 0; i < header->axis_count; i++) {
        const cs_dimension *known = header->axes[i];
        if (strcmp(known->name, own->dimensions[axis]) != 0)
            continue;
        if (known->length == own->shape[axis])
            return known;
        cs_error_set(
            error, CS_EXIT_USAGE,
            "%s has %lld entries along %s, but an earlier array has %lld; check the order of its dimensions",
            own->name, (long long)own->shape[axis], known->name, (long long)known->length);
        return NULL;
    }
    return cs_header_add_axis(header, own->dimensions[axis], own->shape[axis]);
}

static bool list(cs_header *header, cs_error *error) {
    const cs_memory_data *data = header->store->memory;
    header->layout = "arrays";
    for (int id = 0; id < data->count; id++) {
        const cs_memory_variable *own = &data->variables[id];
        if (!own->name[0])
            continue;
        cs_variable *variable = cs_header_add_variable(header, own->name);
        variable->id = id;
        variable->element = own->element;
        for (; variable->rank < own->rank; variable->rank++)
            if (!(variable->axes[variable->rank] = axis_of(header, own, variable->rank, error)))
                return false;
    }
    return true;
}

// A text of nothing but numbers stands for them.
static bool read_numbers(const char *text, cs_attribute_numbers *numbers) {
    numbers->floating = strpbrk(text, ".eEnN") != NULL;
    for (char *end; *(text += strspn(text, " ,")); text = end, numbers->count++) {
        const double value = strtod(text, &end);
        if (end == text || (*end && !strchr(" ,", *end)))
            return false;
        if (numbers->count < CS_ATTRIBUTE_NUMBERS)
            numbers->values[numbers->count] = value;
    }
    return true;
}

static bool attribute(const cs_header *header, int variable, const char *name, cs_attribute_value *value) {
    const cs_memory_variable *own = variable_of(header, variable);
    for (char *const *pair = own ? own->attributes : NULL; pair && pair[0]; pair += 2) {
        if (strcmp(pair[0], name) != 0)
            continue;
        if (!read_numbers(pair[1], &value->numbers))
            value->numbers = (cs_attribute_numbers){0};
        // A unit such as "1" is a text all the same.
        if (!value->numbers.count || strcmp(name, "units") == 0)
            snprintf(value->text, sizeof value->text, "%s", pair[1]);
        return true;
    }
    return false;
}

#define COPY_SPACED(size)                                                                                    \
    for (int64_t i = 0; i < count; i++)                                                                      \
        memcpy(to + i * (size), from + i * stride, size);                                                    \
    break

static void copy_line(const char *from, int64_t stride, int64_t count, int size, char *to) {
    switch (stride == size ? 0 : size) {
    case 0:
        memcpy(to, from, (size_t)(count * size));
        break;
    case 4:
        COPY_SPACED(4);
    case 8:
        COPY_SPACED(8);
    default:
        COPY_SPACED(size);
    }
}

// Returns the end of what it has filled.
static char *copy_box(const cs_memory_variable *own, const cs_tile *tile, int axis, const char *from,
                      char *to) {
    const int size = cs_element_size(own->element);
    from += tile->start[axis] * own->strides[axis];
    if (axis + 1 == own->rank) {
        copy_line(from, own->strides[axis], tile->count[axis], size, to);
        return to + tile->count[axis] * size;
    }
    for (int64_t i = 0; i < tile->count[axis]; i++)
        to = copy_box(own, tile, axis + 1, from + i * own->strides[axis], to);
    return to;
}

static bool fetch(const cs_array *array, cs_tile *tile, size_t bytes, cs_error *error) {
    const cs_memory_data *data = array->store->memory;
    const int id = array->variable;
    const cs_memory_variable *own = &data->variables[id];
    for (int axis = 0; axis < own->rank; axis++)
        tile->count[axis] = CS_MIN(tile->count[axis], own->shape[axis] - tile->start[axis]);
    if (!own->values)
        return data->read(data->context, id, tile->start, tile->count, tile->values) ||
               cs_fail(error, "%s: the caller's function could not read %s", array->store->path, own->name);
    if (own->rank)
        copy_box(own, tile, 0, own->values, tile->values);
    else
        memcpy(tile->values, own->values, bytes);
    return true;
}

// No chunk spans steps, since those would be kept, and the caller's values may change.
static bool locate(const cs_header *header, int variable, cs_array *array, cs_error *error) {
    (void)error;
    static const cs_chunk_access chunks = {.fetch = fetch};
    const cs_variable *entry = &header->variables[variable];
    const cs_memory_variable *own = variable_of(header, variable);
    const bool is_field = entry->lat_axis >= 0;
    for (int axis = 0; axis < own->rank; axis++)
        array->chunk[axis] =
            !is_field || axis == entry->lat_axis || axis == entry->lon_axis ? own->shape[axis] : 1;
    if (is_field && own->values && entry->lat_axis < entry->lon_axis) {
        const int64_t rows =
            TILE_BYTES / cs_element_size(own->element) / CS_MAX(own->shape[entry->lon_axis], 1);
        array->chunk[entry->lat_axis] = CS_MIN(CS_MAX(rows, 1), own->shape[entry->lat_axis]);
    }
    array->storage = CS_THROUGH_FORMAT;
    array->chunks = &chunks;
    array->variable = entry->id;
    return true;
}

const cs_file_format cs_memory_format = {"", "xarray's sel", .list = list, .locate = locate,
                                         .attribute = attribute};
