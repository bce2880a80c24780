#include "io/layout/cf_levels.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

// No model has more, so a bare `level` beyond this is a pressure.
enum { MOST_MODEL_LEVELS = 137 };

static bool is_model_level(const cs_header *file, int variable) {
    static const char *const SIGNS[] = {"hybrid", "model", "sigma"};
    char long_name[CS_ATTRIBUTE_SIZE], standard_name[CS_ATTRIBUTE_SIZE];
    cs_header_text(file, variable, "long_name", long_name);
    if (strcmp(cs_header_text(file, variable, "standard_name", standard_name), "air_pressure") == 0)
        long_name[0] = '\0';
    bool found = cs_header_has(file, variable, "formula_terms");
    for (int i = 0; i < CS_COUNT(SIGNS); i++)
        found = found || strcasestr(long_name, SIGNS[i]) || strcasestr(standard_name, SIGNS[i]);
    return found;
}

// In hPa. The caller frees them; NULL if the variable does not hold pressures.
static double *read_pressures(const cs_header *file, int variable, int64_t count) {
    if (variable < 0 || file->variables[variable].holds != CS_NUMBERS || is_model_level(file, variable))
        return NULL;
    char units[CS_ATTRIBUTE_SIZE];
    const char *name = file->variables[variable].name;
    cs_conversion to_pascals = {0};
    if (cs_header_text(file, variable, "units", units)[0]
            ? !cs_find_conversion(units, "Pa", &to_pascals)
            : !cs_word_in_list(name, "level plev pressure pressure_level isobaricInhPa"))
        return NULL;
    double *values = cs_header_values(file, variable, count, false), largest = 0;
    for (int64_t i = 0; values && i < count; i++)
        largest = fmax(largest, values[i]);
    if (!units[0] && strcasecmp(name, "level") == 0 && largest <= MOST_MODEL_LEVELS) {
        free(values);
        return NULL;
    }
    for (int64_t i = 0; values && i < count; i++)
        values[i] *= units[0] ? to_pascals.scale / 100 : largest > 1100 ? 0.01 : 1;
    return values;
}

double *cs_cf_pressures(const cs_header *file, int id, int *axis, int64_t *count) {
    const cs_variable *variable = &file->variables[id];
    for (*axis = 0; *axis < variable->rank; ++*axis) {
        const cs_dimension *candidate = variable->axes[*axis];
        *count = candidate->length;
        if (candidate->kind == CS_AXIS_LEVEL)
            return read_pressures(file, candidate->coordinate, *count);
    }
    *axis = -1;
    *count = 1;
    char coordinates[CS_ATTRIBUTE_SIZE];
    cs_header_text(file, id, "coordinates", coordinates);
    double *levels = NULL;
    for (int other = 0; !levels && other < file->variable_count; other++)
        if (file->variables[other].rank == 0 && cs_word_in_list(file->variables[other].name, coordinates))
            levels = read_pressures(file, other, 1);
    return levels;
}

// The variable of a term such as "ap:" in the formula of a coordinate; else the one of the usual name; or -1.
static int find_term(const cs_header *file, int coordinate, const char *term, const char *usual) {
    char formula[CS_ATTRIBUTE_SIZE], *rest = cs_header_text(file, coordinate, "formula_terms", formula),
                                     *state;
    if (!formula[0])
        return usual ? cs_header_find(file, usual, coordinate) : -1;
    for (const char *word; (word = strtok_r(rest, " ", &state)); rest = NULL)
        if (strcasecmp(word, term) == 0)
            return (word = strtok_r(NULL, " ", &state)) ? cs_header_find(file, word, coordinate) : -1;
    return -1;
}

static double scale_to_pascals(const cs_header *file, int variable) {
    char units[CS_ATTRIBUTE_SIZE];
    cs_conversion conversion;
    return cs_find_conversion(cs_header_text(file, variable, "units", units), "Pa", &conversion)
               ? conversion.scale
               : NAN;
}

static double read_pressure(const cs_header *file, int variable, double otherwise) {
    double *value = variable < 0 ? NULL : cs_header_values(file, variable, 1, true);
    const double scale = value ? scale_to_pascals(file, variable) : NAN;
    const double pascals = value ? *value * (isnan(scale) ? 1 : scale) : otherwise;
    free(value);
    return pascals;
}

// A term's value at each level, which the caller frees; or NULL. cdo lists those of all the model's levels,
// and its coordinate has the levels' numbers. Tools that join files repeat them for each step.
static double *read_term(const cs_header *file, int term, const cs_dimension *axis) {
    const cs_variable *variable = term < 0 ? NULL : &file->variables[term];
    if (!variable || variable->rank < 1 || variable->rank > 2)
        return NULL;
    const cs_dimension *own = variable->axes[variable->rank - 1];
    const int64_t repeats = variable->rank == 2 ? variable->axes[0]->length : 1;
    if (own->length > CS_MAX_COLUMN_LEVELS || repeats < 1 || repeats > CS_MAX_FILE_STEPS)
        return NULL;
    double *values = cs_header_values(file, term, repeats * own->length, true);
    if (!values || own == axis)
        return values;
    double *numbers = cs_header_values(file, axis->coordinate, axis->length, false);
    for (int64_t i = 0; numbers && i < axis->length; i++)
        numbers[i] = numbers[i] >= 1 && numbers[i] <= (double)own->length && numbers[i] == floor(numbers[i])
                         ? values[(int64_t)numbers[i] - 1]
                         : NAN;
    free(values);
    return numbers;
}

// p = ap + b ps, p = a p0 + b ps, or p = ptop + sigma (ps - ptop).
static bool read_formula(const cs_header *file, const cs_dimension *axis, cs_levels *column) {
    const int own = axis->coordinate, ap = find_term(file, own, "ap:", NULL),
              a = ap >= 0 ? ap : find_term(file, own, "a:", "hyam"),
              sigma = find_term(file, own, "sigma:", NULL);
    double *shares = read_term(file, sigma >= 0 ? sigma : find_term(file, own, "b:", "hybm"), axis),
           *fixed = read_term(file, a, axis);
    double scale = fixed ? scale_to_pascals(file, a) : 0;
    if (isnan(scale))
        scale = ap >= 0 ? 1 : read_pressure(file, find_term(file, own, "p0:", "P0"), 1e5);
    const double top = read_pressure(file, find_term(file, own, "ptop:", NULL), 0);
    const bool ok = shares && (fixed || sigma >= 0);
    for (int i = 0; ok && i < column->count; i++)
        column->levels[i] = (struct cs_level){fixed ? fixed[i] * scale : top * (1 - shares[i]), shares[i]};
    free(shares);
    free(fixed);
    return ok;
}

cs_levels *cs_cf_column(const cs_header *file, int variable) {
    int axis;
    int64_t count;
    double *pressures = cs_cf_pressures(file, variable, &axis, &count);
    const cs_dimension *vertical = axis < 0 ? NULL : file->variables[variable].axes[axis];
    cs_levels *column = NULL;
    if (vertical && vertical->coordinate >= 0 && count >= 2 && count <= CS_MAX_COLUMN_LEVELS) {
        column = cs_alloc(1, sizeof *column + (size_t)count * sizeof *column->levels);
        *column = (cs_levels){axis, (int)count, .follows_ground = !pressures};
        for (int i = 0; pressures && i < count; i++)
            column->levels[i].pascals = 100 * pressures[i];
        bool ok = pressures || read_formula(file, vertical, column);
        for (int i = 0; ok && i < count; i++)
            ok = isfinite(column->levels[i].pascals + column->levels[i].share);
        // Hybrid heights have the same names for their terms.
        char name[CS_ATTRIBUTE_SIZE];
        if (!ok || strstr(cs_header_text(file, vertical->coordinate, "standard_name", name), "height")) {
            free(column);
            column = NULL;
        }
    }
    free(pressures);
    return column;
}
