#include "io/layout/cf_match.h"

#include "core/base/memory.h"
#include "core/base/numeric.h"
#include "io/field/vocabulary.h"
#include "io/layout/cf_axes.h"
#include "io/layout/cf_intervals.h"
#include "io/layout/cf_levels.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

// The best comes first.
typedef enum { SAME_NAME, SAME_BUT_CASE, ALIAS, ALIAS_AT_LEVEL, STANDARD_NAME, AS_RATE, NO_MATCH } quality;

static bool pick_level(const cs_header *file, double level, cs_cf_match *match) {
    int64_t count;
    int axis;
    double *levels = cs_cf_pressures(file, match->variable, &axis, &count);
    bool found = false;
    for (int i = 0; levels && i < count && !found; i++) {
        found = fabs(levels[i] - level) < 1e-4 * level;
        if (found)
            *match = (cs_cf_match){match->variable, axis, i, level, .mismatch = 0};
    }
    free(levels);
    return found;
}

static bool has_variable(const cs_header *file, const char *name) {
    for (int id = 0; id < file->variable_count; id++)
        if (strcasecmp(file->variables[id].name, name) == 0)
            return true;
    return false;
}

static bool has_column(const cs_header *file, int variable) {
    cs_levels *column = cs_cf_column(file, variable);
    free(column);
    return column != NULL;
}

static quality rate_as_column(const cs_header *file, const cs_meaning *wanted, int variable) {
    const cs_meaning meaning = cs_meaning_of(file->variables[variable].name);
    char standard_name[CS_ATTRIBUTE_SIZE];
    cs_header_text(file, variable, "standard_name", standard_name);
    const quality rating = cs_same_meaning(wanted, &meaning)                                  ? ALIAS
                           : cs_word_in_list(standard_name, wanted->quantity->standard_names) ? STANDARD_NAME
                                                                                              : NO_MATCH;
    return rating != NO_MATCH && has_column(file, variable) ? rating : NO_MATCH;
}

static bool is_rain(const cs_meaning *meaning) {
    return meaning->quantity && strcmp(meaning->quantity->name, "PRECT") == 0;
}

static bool is_total_rain(const cs_header *file, int variable) {
    char text[CS_ATTRIBUTE_SIZE];
    return cs_cf_is_sum(file, variable) &&
           (cs_word_in_list(file->variables[variable].name, "tp total_precipitation APCP_surface") ||
            cs_word_in_list(cs_header_text(file, variable, "standard_name", text),
                            "precipitation_amount lwe_thickness_of_precipitation_amount"));
}

// The channel's own level is sought only in a variable that has levels.
static quality rate_as_assigned(const cs_header *file, const char *name, const char *assigned,
                                cs_cf_match *match) {
    const cs_variable *variable = &file->variables[match->variable];
    const cs_meaning given = cs_meaning_of(assigned), wanted = cs_meaning_of(name);
    const char *own = strchr(given.variable, '/') ? variable->path : variable->name;
    if (strcasecmp(own, assigned) == 0 && given.explicit_level)
        return SAME_NAME;
    if (strcasecmp(own, given.variable) != 0)
        return NO_MATCH;
    int axis;
    int64_t count;
    double *levels = cs_cf_pressures(file, match->variable, &axis, &count);
    const double level = given.explicit_level ? given.level : levels ? wanted.level : 0;
    free(levels);
    if (cs_channel_is_column(name) ? !has_column(file, match->variable)
                                   : level > 0 && !pick_level(file, level, match))
        return NO_MATCH;
    return strcmp(own, given.variable) == 0 ? SAME_NAME : SAME_BUT_CASE;
}

static quality rate(const cs_header *file, const char *name, const cs_meaning *wanted, cs_cf_match *match) {
    const cs_variable *variable = &file->variables[match->variable];
    const char *own = strchr(name, '/') ? variable->path : variable->name;
    if (cs_channel_is_column(name))
        return rate_as_column(file, wanted, match->variable);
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
    if (is_rain(wanted) && is_total_rain(file, match->variable))
        return AS_RATE;
    char standard_name[CS_ATTRIBUTE_SIZE];
    if (!cs_word_in_list(cs_header_text(file, match->variable, "standard_name", standard_name),
                         wanted->quantity->standard_names))
        return NO_MATCH;
    return (wanted->level > 0 ? pick_level(file, wanted->level, match) : !wanted->quantity->on_levels)
               ? STANDARD_NAME
               : NO_MATCH;
}

// A variable of the channel's quantity that has no levels, as when one level was downloaded; or -1.
static int find_without_levels(const cs_header *file, const cs_meaning *wanted) {
    for (int id = 0; wanted->level > 0 && id < file->variable_count; id++) {
        const cs_meaning meaning = cs_meaning_of(file->variables[id].name);
        if (file->variables[id].lat_axis < 0 || meaning.quantity != wanted->quantity || !meaning.quantity ||
            meaning.level > 0)
            continue;
        int axis;
        int64_t count;
        double *levels = cs_cf_pressures(file, id, &axis, &count);
        free(levels);
        if (!levels && axis < 0)
            return id;
    }
    return -1;
}

static bool fail_absent(const cs_header *file, const char *name, const char *assigned, int candidate,
                        const char *inventory, cs_error *error) {
    if (candidate >= 0)
        return cs_fail(
            error,
            "%s: no variable matches the channel %s, since %s has no level; if it is at %g hPa, say so "
            "with --channels %s=%s. It has: %s",
            file->path, name, file->variables[candidate].name, cs_meaning_of(name).level, name,
            file->variables[candidate].name, inventory);
    return cs_fail(
        error,
        "%s: no variable matches the channel %s%s%s; add the files that hold it, or name its variable "
        "as in --channels %s=VARIABLE. It has: %s",
        file->path, name, assigned ? "=" : "", assigned ? assigned : "", name, inventory);
}

bool cs_cf_find(const cs_header *file, const char *name, const char *assigned, const char *inventory,
                cs_cf_match *match, cs_error *error) {
    const cs_meaning wanted = cs_meaning_of(name);
    int rival = -1;
    *match = (cs_cf_match){.variable = -1, .mismatch = 2 * NO_MATCH};
    for (int id = 0; id < file->variable_count; id++) {
        const cs_variable *variable = &file->variables[id];
        cs_cf_match candidate = {.variable = id, .level_axis = -1};
        const quality rating = variable->lat_axis < 0 ? NO_MATCH
                               : assigned             ? rate_as_assigned(file, name, assigned, &candidate)
                                                      : rate(file, name, &wanted, &candidate);
        if (rating == NO_MATCH)
            continue;
        // Any match in the root group prevails.
        candidate.mismatch = (int)rating + (strchr(variable->path, '/') ? NO_MATCH : 0);
        candidate.as_rate = is_rain(&wanted) && (rating == AS_RATE || assigned) && cs_cf_is_sum(file, id);
        if (candidate.mismatch < match->mismatch) {
            *match = candidate;
            rival = -1;
        } else if (candidate.mismatch == match->mismatch) {
            rival = id;
        }
    }
    if (match->variable < 0) {
        const int candidate = assigned ? -1 : find_without_levels(file, &wanted);
        match->lacks_level = candidate >= 0;
        return fail_absent(file, name, assigned, candidate, inventory, error);
    }
    if (rival >= 0)
        return cs_fail(
            error, "%s: both %s and %s could be the channel %s; ask for one by its own name, among: %s",
            file->path, file->variables[match->variable].path, file->variables[rival].path, name, inventory);
    return true;
}

void cs_cf_inventory(const cs_header *file, char **text) {
    for (int id = 0; id < file->variable_count; id++) {
        if (file->variables[id].lat_axis < 0)
            continue;
        cs_append(text, "%s%s", **text ? ", " : "", file->variables[id].path);
        int64_t count;
        int axis;
        double *levels = cs_cf_pressures(file, id, &axis, &count);
        for (int i = 0; levels && i < count; i++)
            cs_append(text, "%c%g", i ? '|' : '@', levels[i]);
        if (!levels && axis >= 0 && count > 1)
            cs_append(text, " (on %lld model levels or heights, not pressures)", (long long)count);
        free(levels);
        char units[CS_ATTRIBUTE_SIZE];
        if (cs_header_text(file, id, "units", units)[0])
            cs_append(text, " [%s]", units);
    }
}

static bool has_whole_field(const cs_header *file) {
    for (int id = 0; id < file->variable_count; id++)
        if (file->variables[id].lat_axis >= 0 && !file->variables[id].has_gaps)
            return true;
    return false;
}

// Adds a name unless it finds nothing, the same as an earlier one, another grid, or axes that need a choice.
// Returns whether what it finds is now among the channels.
static bool offer(const cs_header *file, const char *name, cs_cf_match *taken, cs_channels *channels) {
    cs_cf_match match;
    cs_error ignored;
    if (!cs_cf_find(file, name, NULL, "", &match, &ignored) || match.as_rate)
        return false;
    for (int k = 0; k < channels->count; k++)
        if (taken[k].variable == match.variable && taken[k].level_index == match.level_index)
            return true;
    const cs_variable *variable = &file->variables[match.variable];
    const cs_variable *first = channels->count ? &file->variables[taken[0].variable] : variable;
    if (!cs_cf_same_axis(file, first->axes[first->lat_axis], variable->axes[variable->lat_axis]) ||
        !cs_cf_same_axis(file, first->axes[first->lon_axis], variable->axes[variable->lon_axis]))
        return false;
    // A variable with gaps would take steps away from the others.
    if (variable->has_gaps && (has_whole_field(file) || variable != first))
        return false;
    int series = 0;
    for (int axis = 0; axis < variable->rank; axis++) {
        const cs_dimension *other = variable->axes[axis];
        if (axis != variable->lat_axis && axis != variable->lon_axis && axis != match.level_axis &&
            other->length > 1 && other->kind != CS_AXIS_LEAD && other->kind != CS_AXIS_VERSION)
            series += other->kind == CS_AXIS_TIME || other->kind == CS_AXIS_OTHER ? 1 : 2;
    }
    bool added = series <= 1 && cs_channels_add(channels, name, &ignored);
    if (added)
        taken[channels->count - 1] = match;
    return added;
}

void cs_cf_offer(const cs_header *file, int labels, cs_channels *channels, char **left_out) {
    cs_cf_match taken[CS_MAX_CHANNELS] = {0};
    for (int index = 0; index < CS_CAM5_CHANNELS; index++)
        offer(file, cs_cam5_name(index), taken, channels);
    for (int id = 0; id < file->variable_count; id++) {
        if (file->variables[id].lat_axis < 0 || id == labels)
            continue;
        int64_t count;
        int axis;
        double *levels = cs_cf_pressures(file, id, &axis, &count);
        bool whole = levels || offer(file, file->variables[id].path, taken, channels);
        for (int i = 0; levels && i < count; i++) {
            char *name = cs_format("%s@%g", file->variables[id].path, levels[i]);
            whole &= offer(file, name, taken, channels);
            free(name);
        }
        if (!whole)
            cs_append(left_out, "%s%s", **left_out ? ", " : "", file->variables[id].path);
        free(levels);
    }
}
