#include "io/layout/cf_match.h"

#include "core/base/memory.h"
#include "core/base/numeric.h"
#include "io/field/vocabulary.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

// The best comes first.
typedef enum { SAME_NAME, SAME_BUT_CASE, ALIAS, ALIAS_AT_LEVEL, STANDARD_NAME, NO_MATCH } quality;

// No model has more, so a bare `level` beyond this is a pressure.
enum { MOST_MODEL_LEVELS = 137 };

static bool is_model_level(const cs_netcdf_file *file, int variable) {
    static const char *const SIGNS[] = {"hybrid", "model", "sigma"};
    char long_name[CS_ATTRIBUTE_SIZE], standard_name[CS_ATTRIBUTE_SIZE];
    cs_netcdf_text(file, variable, "long_name", long_name);
    if (strcmp(cs_netcdf_text(file, variable, "standard_name", standard_name), "air_pressure") == 0)
        long_name[0] = '\0';
    bool found = cs_netcdf_has(file, variable, "formula_terms");
    for (int i = 0; i < CS_COUNT(SIGNS); i++)
        found = found || strcasestr(long_name, SIGNS[i]) || strcasestr(standard_name, SIGNS[i]);
    return found;
}

// In hPa. The caller frees them; NULL if the variable does not hold pressures.
static double *read_pressures(const cs_netcdf_file *file, int variable, int64_t count) {
    if (variable < 0 || is_model_level(file, variable))
        return NULL;
    char units[CS_ATTRIBUTE_SIZE];
    const char *name = file->variables[variable].name;
    cs_conversion to_pascals = {0};
    if (cs_netcdf_text(file, variable, "units", units)[0]
            ? !cs_find_conversion(units, "Pa", &to_pascals)
            : !cs_word_in_list(name, "level plev pressure pressure_level isobaricInhPa"))
        return NULL;
    double *values = cs_netcdf_values(file, variable, count, false), largest = 0;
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

// The pressures along one of a variable's axes, or of its scalar coordinate (`axis` is then -1).
static double *levels_of(const cs_netcdf_file *file, int id, int *axis, int64_t *count) {
    const cs_netcdf_variable *variable = &file->variables[id];
    for (*axis = 0; *axis < variable->rank; ++*axis) {
        const cs_netcdf_axis *candidate = variable->axes[*axis];
        *count = candidate->length;
        if (candidate->kind == CS_AXIS_LEVEL)
            return read_pressures(file, candidate->coordinate, *count);
    }
    *axis = -1;
    *count = 1;
    char coordinates[CS_ATTRIBUTE_SIZE];
    cs_netcdf_text(file, id, "coordinates", coordinates);
    double *levels = NULL;
    for (int other = 0; !levels && other < file->variable_count; other++)
        if (file->variables[other].rank == 0 && cs_word_in_list(file->variables[other].name, coordinates))
            levels = read_pressures(file, other, 1);
    return levels;
}

static bool pick_level(const cs_netcdf_file *file, double level, cs_cf_match *match) {
    int64_t count;
    int axis;
    double *levels = levels_of(file, match->variable, &axis, &count);
    bool found = false;
    for (int i = 0; levels && i < count && !found; i++) {
        found = fabs(levels[i] - level) < 1e-4 * level;
        if (found)
            *match = (cs_cf_match){match->variable, axis, i, level};
    }
    free(levels);
    return found;
}

static bool has_variable(const cs_netcdf_file *file, const char *name) {
    for (int id = 0; id < file->variable_count; id++)
        if (strcasecmp(file->variables[id].name, name) == 0)
            return true;
    return false;
}

static quality rate(const cs_netcdf_file *file, const char *name, const cs_meaning *wanted,
                    cs_cf_match *match) {
    const char *own = file->variables[match->variable].name;
    if (strcasecmp(own, name) == 0)
        return strcmp(own, name) == 0 ? SAME_NAME : SAME_BUT_CASE;
    if (wanted->explicit_level && strcasecmp(own, wanted->variable) == 0 &&
        pick_level(file, wanted->level, match))
        return strcmp(own, wanted->variable) == 0 ? SAME_NAME : SAME_BUT_CASE;
    // CESM's U10, which has no V10 beside it, is a speed.
    if (!wanted->quantity || (strcmp(own, "U10") == 0 && !has_variable(file, "V10")))
        return NO_MATCH;
    cs_meaning meaning = cs_meaning_of(own);
    if (cs_same_meaning(wanted, &meaning))
        return ALIAS;
    if (meaning.quantity == wanted->quantity && meaning.level == 0 && pick_level(file, wanted->level, match))
        return ALIAS_AT_LEVEL;
    char standard_name[CS_ATTRIBUTE_SIZE];
    if (!cs_word_in_list(cs_netcdf_text(file, match->variable, "standard_name", standard_name),
                         wanted->quantity->standard_names))
        return NO_MATCH;
    return (wanted->level > 0 ? pick_level(file, wanted->level, match) : !wanted->quantity->on_levels)
               ? STANDARD_NAME
               : NO_MATCH;
}

bool cs_cf_find(const cs_netcdf_file *file, const char *name, const char *inventory, cs_cf_match *match,
                cs_error *error) {
    cs_meaning wanted = cs_meaning_of(name);
    quality best = NO_MATCH;
    int rival = -1;
    match->variable = -1;
    for (int id = 0; id < file->variable_count; id++) {
        cs_cf_match candidate = {.variable = id, .level_axis = -1};
        quality rating = file->variables[id].lat_axis >= 0 ? rate(file, name, &wanted, &candidate) : NO_MATCH;
        if (rating < best) {
            best = rating;
            *match = candidate;
            rival = -1;
        } else if (rating == best) {
            rival = id;
        }
    }
    if (best == NO_MATCH)
        return cs_fail(error,
                       "%s: no variable matches the channel %s; name one that it has, or join it with the "
                       "files that hold the channel by climseg-data import. It has: %s",
                       file->path, name, inventory);
    if (rival >= 0)
        return cs_fail(
            error, "%s: both %s and %s could be the channel %s; ask for one by its own name, among: %s",
            file->path, file->variables[match->variable].name, file->variables[rival].name, name, inventory);
    return true;
}

void cs_cf_inventory(const cs_netcdf_file *file, char **text) {
    for (int id = 0; id < file->variable_count; id++) {
        if (file->variables[id].lat_axis < 0)
            continue;
        cs_append(text, "%s%s", **text ? ", " : "", file->variables[id].name);
        int64_t count;
        int axis;
        double *levels = levels_of(file, id, &axis, &count);
        for (int i = 0; levels && i < count; i++)
            cs_append(text, "%c%g", i ? '|' : '@', levels[i]);
        if (!levels && axis >= 0 && count > 1)
            cs_append(text, " (on %lld model levels or heights, not pressures)", (long long)count);
        free(levels);
        char units[CS_ATTRIBUTE_SIZE];
        if (cs_netcdf_text(file, id, "units", units)[0])
            cs_append(text, " [%s]", units);
    }
}

// Adds a name unless it finds nothing, the same as an earlier one, another grid, or axes that need a choice.
// Returns whether what it finds is now among the channels.
static bool offer(const cs_netcdf_file *file, const char *name, cs_cf_match *taken, cs_channels *channels) {
    cs_cf_match match;
    cs_error ignored;
    if (!cs_cf_find(file, name, "", &match, &ignored))
        return false;
    for (int k = 0; k < channels->count; k++)
        if (taken[k].variable == match.variable && taken[k].level_index == match.level_index)
            return true;
    const cs_netcdf_variable *variable = &file->variables[match.variable];
    const cs_netcdf_variable *first = channels->count ? &file->variables[taken[0].variable] : variable;
    if (first->axes[first->lat_axis] != variable->axes[variable->lat_axis] ||
        first->axes[first->lon_axis] != variable->axes[variable->lon_axis])
        return false;
    int series = 0;
    for (int axis = 0; axis < variable->rank; axis++) {
        const cs_netcdf_axis *other = variable->axes[axis];
        if (axis != variable->lat_axis && axis != variable->lon_axis && axis != match.level_axis &&
            other->length > 1 && other->kind != CS_AXIS_LEAD && other->kind != CS_AXIS_VERSION)
            series += other->kind == CS_AXIS_TIME || other->kind == CS_AXIS_OTHER ? 1 : 2;
    }
    bool added = series <= 1 && cs_channels_add(channels, name, &ignored);
    if (added)
        taken[channels->count - 1] = match;
    return added;
}

void cs_cf_offer(const cs_netcdf_file *file, int labels, cs_channels *channels, char **left_out) {
    cs_cf_match taken[CS_MAX_CHANNELS] = {0};
    for (int index = 0; index < CS_CAM5_CHANNELS; index++)
        offer(file, cs_cam5_name(index), taken, channels);
    for (int id = 0; id < file->variable_count; id++) {
        if (file->variables[id].lat_axis < 0 || id == labels)
            continue;
        int64_t count;
        int axis;
        double *levels = levels_of(file, id, &axis, &count);
        bool whole = levels || offer(file, file->variables[id].name, taken, channels);
        for (int i = 0; levels && i < count; i++) {
            char *name = cs_format("%s@%g", file->variables[id].name, levels[i]);
            whole &= offer(file, name, taken, channels);
            free(name);
        }
        if (!whole)
            cs_append(left_out, "%s%s", **left_out ? ", " : "", file->variables[id].name);
        free(levels);
    }
}
