#include "io/format/header.h"

#include "core/base/memory.h"
#include "io/field/limits.h"
#include "io/file/files.h"

#include <ctype.h>
#include <jansson.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

bool cs_header_open(cs_header *header, const cs_file_format *format, cs_store *store, cs_error *error) {
    *header = (cs_header){.path = store->path, .store = store, .format = format};
    if (format->needs_lock)
        cs_hdf5_lock();
    return format->list(header, error);
}

void cs_header_free(cs_header *header) {
    for (int i = 0; i < header->axis_count; i++)
        free(header->axes[i]);
    for (int id = 0; id < header->variable_count; id++) {
        json_decref(header->variables[id].attributes);
        free(header->variables[id].values);
        free(header->variables[id].description);
    }
    free((void *)header->axes);
    free(header->variables);
    json_decref(header->attributes);
    free(header->description);
    if (header->format && header->format->needs_lock)
        cs_hdf5_unlock();
    *header = (cs_header){0};
}

cs_dimension *cs_header_add_axis(cs_header *header, const char *name, int64_t length) {
    header->axes = cs_grow((void *)header->axes, header->axis_count, sizeof(cs_dimension *));
    cs_dimension *axis = header->axes[header->axis_count++] = cs_alloc(1, sizeof *axis);
    *axis = (cs_dimension){.length = length, .coordinate = -1};
    snprintf(axis->name, sizeof axis->name, "%s", name);
    return axis;
}

cs_variable *cs_header_add_variable(cs_header *header, const char *path) {
    header->variables = cs_grow(header->variables, header->variable_count, sizeof(cs_variable));
    cs_variable *variable = &header->variables[header->variable_count++];
    *variable = (cs_variable){.element = CS_ELEMENT_FLOAT64, .lat_axis = -1, .lon_axis = -1, .intervals = -1};
    snprintf(variable->path, sizeof variable->path, "%s", path);
    snprintf(variable->name, sizeof variable->name, "%s", cs_path_name(path));
    return variable;
}

bool cs_header_has_gaps(const cs_header *header) {
    for (int id = 0; id < header->variable_count; id++)
        if (header->variables[id].has_gaps)
            return true;
    return false;
}

int cs_header_find(const cs_header *header, const char *name, int beside) {
    const cs_variable *near = beside < 0 ? NULL : &header->variables[beside];
    int found = -1, best = -1;
    for (int id = 0; id < header->variable_count; id++) {
        const cs_variable *variable = &header->variables[id];
        if (strcmp(variable->name, name) != 0 && strcmp(variable->path, name + (name[0] == '/')) != 0)
            continue;
        const int nearness = !near
                                 ? 0
                                 : 2 * (near->rank && variable->rank && near->axes[0] == variable->axes[0]) +
                                       (near->group == variable->group);
        found = nearness > best ? id : found;
        best = CS_MAX(best, nearness);
    }
    return found;
}

// JSON has no NaN, so that comes as a text.
static void add_json_number(const json_t *item, cs_attribute_numbers *numbers) {
    const char *text = json_string_value(item);
    char *end = NULL;
    const double value = text ? strtod(text, &end) : json_number_value(item);
    if (text ? end == text : !json_is_number(item))
        return;
    if (numbers->count < CS_ATTRIBUTE_NUMBERS)
        numbers->values[numbers->count] = value;
    numbers->count++;
    numbers->floating |= json_is_real(item);
}

static bool read_json_attribute(const json_t *item, cs_attribute_value *value) {
    const char *text = json_is_true(item) ? "true" : json_string_value(item);
    if (text)
        snprintf(value->text, sizeof value->text, "%s", text);
    else
        add_json_number(item, &value->numbers);
    for (size_t i = 0; i < json_array_size(item); i++)
        add_json_number(json_array_get(item, i), &value->numbers);
    return item && !json_is_null(item);
}

static bool read_attribute(const cs_header *header, int variable, const char *name,
                           cs_attribute_value *value) {
    value->text[0] = '\0';
    value->numbers.count = value->numbers.floating = 0;
    if (header->format->attribute)
        return header->format->attribute(header, variable, name, value);
    const json_t *all = variable == CS_GLOBAL ? header->attributes : header->variables[variable].attributes;
    return read_json_attribute(json_object_get(all, name), value);
}

bool cs_header_has(const cs_header *header, int variable, const char *name) {
    cs_attribute_value value;
    return read_attribute(header, variable, name, &value);
}

char *cs_header_text(const cs_header *header, int variable, const char *name, char text[CS_ATTRIBUTE_SIZE]) {
    cs_attribute_value value;
    read_attribute(header, variable, name, &value);
    char *end = stpcpy(text, value.text + strspn(value.text, " "));
    while (end > text && isspace((unsigned char)end[-1]))
        *--end = '\0';
    return text;
}

cs_attribute_numbers cs_header_numbers(const cs_header *header, int variable, const char *name) {
    cs_attribute_value value = {0};
    if (read_attribute(header, variable, name, &value) && value.text[0]) {
        char *end;
        value.numbers.values[0] = strtod(value.text, &end);
        value.numbers.count = end > value.text;
    }
    return value.numbers;
}

typedef struct {
    const cs_header *header;
    int id;
} variable_handle;

static cs_attribute_numbers numbers_of(const void *owner, const char *name) {
    const variable_handle *variable = owner;
    return cs_header_numbers(variable->header, variable->id, name);
}

static bool fail_no_numbers(const cs_header *header, int variable, cs_error *error) {
    return cs_fail(error, "%s: %s does not hold numbers; choose another variable", header->path,
                   header->variables[variable].path);
}

bool cs_header_encoding(const cs_header *header, int variable, cs_encoding *encoding, cs_element *element,
                        cs_error *error) {
    const cs_variable *entry = &header->variables[variable];
    if (entry->holds != CS_NUMBERS)
        return fail_no_numbers(header, variable, error);
    char text[CS_ATTRIBUTE_SIZE];
    const cs_encoded_variable encoded = {
        header->path,
        entry->path,
        entry->element,
        strcasecmp(cs_header_text(header, variable, "_Unsigned", text), "true") == 0,
        header->format->unwritten ? header->format->unwritten(header, variable) : NAN,
        numbers_of,
        &(variable_handle){header, variable}};
    return cs_cf_encoding(&encoded, encoding, element, error);
}

static bool locate(const cs_header *header, int variable, cs_array *array, cs_error *error) {
    const cs_variable *entry = &header->variables[variable];
    *array = (cs_array){.store = header->store, .rank = entry->rank, .element = entry->element};
    snprintf(array->name, sizeof array->name, "%s", entry->path);
    for (int axis = 0; axis < entry->rank; axis++)
        array->shape[axis] = entry->axes[axis]->length;
    return header->format->locate(header, variable, array, error);
}

bool cs_header_locate(const cs_header *header, int variable, cs_array *array, cs_encoding *encoding,
                      cs_error *error) {
    cs_element element;
    if (!cs_header_encoding(header, variable, encoding, &element, error) ||
        !locate(header, variable, array, error))
        return false;
    if (cs_element_size(element) == cs_element_size(array->element) && array->element < CS_ELEMENT_FLOAT16)
        array->element = element;
    return true;
}

static bool read_stored(const cs_header *header, int variable, int64_t count, double *values,
                        cs_error *error) {
    if (header->variables[variable].values) {
        memcpy(values, header->variables[variable].values, (size_t)count * sizeof *values);
        return true;
    }
    if (header->format->read)
        return header->format->read(header, variable, count, values);
    cs_array array;
    const bool ok = locate(header, variable, &array, error) && cs_array_read_all(&array, values, error);
    cs_array_close(&array);
    return ok;
}

static double count_values(const cs_variable *variable) {
    double count = 1;
    for (int axis = 0; axis < variable->rank; axis++)
        count *= (double)variable->axes[axis]->length;
    return count;
}

// The bounds of the longest series are the largest of the small variables.
static const double MOST_SMALL_VALUES = 2.0 * CS_MAX_FILE_STEPS;

double *cs_header_values(const cs_header *header, int variable, int64_t count, bool masked) {
    cs_encoding encoding;
    cs_element element;
    cs_error ignored;
    if (count_values(&header->variables[variable]) != (double)count || (double)count > MOST_SMALL_VALUES ||
        !cs_header_encoding(header, variable, &encoding, &element, &ignored))
        return NULL;
    double *values = cs_alloc((size_t)count + 1, sizeof *values);
    if (!read_stored(header, variable, count, values, &ignored)) {
        free(values);
        return NULL;
    }
    for (int64_t i = 0; i < count; i++)
        values[i] =
            masked ? cs_decode_value(&encoding, values[i]) : values[i] * encoding.scale + encoding.offset;
    return values;
}

// Locating the variable tells of a codec that is lacking, and reading it of a damaged chunk.
bool cs_header_fail_to_read(const cs_header *header, int variable, cs_error *error) {
    const cs_variable *entry = &header->variables[variable];
    cs_array array = {0};
    bool explained = entry->holds == CS_NUMBERS && !locate(header, variable, &array, error);
    if (array.chunks && count_values(entry) <= MOST_SMALL_VALUES) {
        double *values = cs_alloc((size_t)count_values(entry) + 1, sizeof *values);
        explained = !cs_array_read_all(&array, values, error);
        free(values);
    }
    cs_array_close(&array);
    return !explained && cs_fail(error, "%s: the values of %s cannot be read; write the file again with them",
                                 header->path, entry->path);
}

bool cs_header_text_value(const cs_header *header, int variable, size_t index, char text[CS_ATTRIBUTE_SIZE]) {
    memset(text, 0, CS_ATTRIBUTE_SIZE);
    return header->format->read_text && header->format->read_text(header, variable, index, text);
}
