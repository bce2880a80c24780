#include "io/layout/cf_layout.h"

#include "core/base/memory.h"
#include "core/base/numeric.h"
#include "io/field/vocabulary.h"
#include "io/layout/cf_axes.h"
#include "io/layout/cf_intervals.h"
#include "io/layout/cf_labels.h"
#include "io/layout/cf_levels.h"
#include "io/layout/cf_match.h"
#include "io/layout/cf_mesh.h"
#include "io/layout/cf_steps.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

typedef struct {
    cs_source *source;
    cs_header file;
    const cs_dimension *lat, *lon, *steps, *leads; // those of the first variable that has them
    struct located {
        cs_array *array;
        cs_encoding encoding;
    } * located;                    // by variable
    int variables[CS_MAX_CHANNELS]; // by channel
    bool any_placed;
} layout;

static bool share_axis(layout *self, const cs_dimension **common, const cs_dimension *axis, const char *name,
                       cs_error *error) {
    if (*common && !cs_cf_same_axis(&self->file, *common, axis))
        return cs_fail(error,
                       "%s: %s runs along %s, but another of the variables along %s; save each in a file of "
                       "its own, and they will be joined",
                       self->file.path, name, axis->name, (*common)->name);
    *common = *common ? *common : axis;
    return true;
}

static bool fail_further_axis(const layout *self, const cs_variable *variable, const cs_dimension *axis,
                              cs_error *error) {
    const bool is_level = axis->kind == CS_AXIS_LEVEL;
    return cs_fail(error, "%s: %s has %lld entries along %s; %s%s. The file has: %s", self->file.path,
                   variable->path, (long long)axis->length, axis->name,
                   is_level
                       ? "name it with a pressure level, as in u@850, after interpolating to one if need be"
                       : "keep one of them, for example with ",
                   is_level ? "" : self->file.format->how_to_select, self->source->inventory);
}

// Gives a meaning to each further axis. `set_axis` is NULL unless the variable may have label sets.
static bool place_axes(layout *self, const cs_cf_match *match, cs_plane *plane, int *set_axis,
                       cs_error *error) {
    const cs_variable *variable = &self->file.variables[match->variable];
    for (int axis = 0; axis < variable->rank; axis++)
        if (variable->axes[axis]->kind == CS_AXIS_TIME &&
            (plane->step_axis < 0 || variable->axes[axis]->length != 1))
            plane->step_axis = axis;
    for (int axis = 0; axis < variable->rank; axis++) {
        const cs_dimension *other = variable->axes[axis];
        if (axis == match->level_axis)
            plane->at[axis] = match->level_index;
        else if (other->kind == CS_AXIS_LEAD && plane->lead_axis < 0)
            plane->lead_axis = axis;
        else if (other->kind == CS_AXIS_VERSION && plane->version_axis < 0 && !set_axis)
            plane->version_axis = axis;
        else if (axis == plane->lat_axis || axis == plane->lon_axis || axis == plane->step_axis ||
                 other->length == 1)
            continue;
        else if (set_axis && *set_axis < 0 && other != self->steps && other->kind != CS_AXIS_TIME &&
                 (plane->step_axis >= 0 || self->steps ||
                  cs_word_in_list(other->name, "set sets label_set expert labeller labeler")))
            *set_axis = axis;
        else if (plane->step_axis < 0 && other->kind == CS_AXIS_OTHER)
            plane->step_axis = axis;
        else
            return fail_further_axis(self, variable, other, error);
    }
    return share_axis(self, &self->lat, variable->axes[plane->lat_axis], variable->name, error) &&
           share_axis(self, &self->lon, variable->axes[plane->lon_axis], variable->name, error) &&
           (plane->lead_axis < 0 ||
            share_axis(self, &self->leads, variable->axes[plane->lead_axis], variable->name, error)) &&
           (plane->step_axis < 0 ||
            share_axis(self, &self->steps, variable->axes[plane->step_axis], variable->name, error));
}

static bool place_plane(layout *self, const cs_cf_match *match, cs_plane *plane, int *set_axis,
                        cs_error *error) {
    const cs_variable *variable = &self->file.variables[match->variable];
    struct located *own = &self->located[match->variable];
    if (!own->array &&
        !cs_header_locate(&self->file, match->variable, own->array = cs_source_new_array(self->source),
                          &own->encoding, error))
        return false;
    *plane = cs_plane_of(own->array, variable->lat_axis, variable->lon_axis);
    plane->encoding = own->encoding;
    self->any_placed = true;
    return place_axes(self, match, plane, set_axis, error);
}

static void convert_units(layout *self, int variable, cs_source_channel *channel) {
    char units[CS_ATTRIBUTE_SIZE], note[2 * CS_ATTRIBUTE_SIZE] = "";
    cs_header_text(&self->file, variable, "units", units);
    cs_conversion conversion;
    if (channel->as_rate && cs_find_conversion(units, "kg/m2", &conversion)) {
        static const double METRES_A_KILOGRAM = 1e-3; // of water on a square metre
        channel->plane.encoding.scale *= conversion.scale * METRES_A_KILOGRAM;
        channel->plane.encoding.offset *= conversion.scale * METRES_A_KILOGRAM;
        snprintf(note, sizeof note, ", converted from a sum in %s to m/s", units);
    } else if (cs_find_conversion(units, channel->units, &conversion)) {
        channel->as_rate = false;
        channel->plane.encoding.scale *= conversion.scale;
        channel->plane.encoding.offset =
            channel->plane.encoding.offset * conversion.scale + conversion.offset;
        snprintf(channel->units, sizeof channel->units, "%s", conversion.units);
        if (conversion.scale != 1 || conversion.offset != 0)
            snprintf(note, sizeof note, ", converted from %s to %s", units, conversion.units);
    } else {
        channel->as_rate = false;
        if (units[0] && channel->units[0])
            snprintf(note, sizeof note, ", left in %s, which cannot be converted to %s", units,
                     channel->units);
        snprintf(channel->units, sizeof channel->units, "%.*s", CS_CHANNEL_NAME_SIZE - 1, units);
    }
    if (!channel->levels && (note[0] || strcmp(channel->name, channel->origin) != 0))
        cs_append(&self->source->matches, "%s = %s%s\n", channel->name, channel->origin, note);
}

static bool place_channel(layout *self, cs_source_channel *channel, cs_cf_match match, cs_error *error) {
    if (cs_channel_is_column(channel->name)) {
        channel->levels = cs_cf_column(&self->file, match.variable);
        match.level_axis = channel->levels->axis;
    }
    if (!place_plane(self, &match, &channel->plane, NULL, error))
        return false;
    char *origin = cs_copy_text(self->file.variables[match.variable].path);
    if (match.level > 0)
        cs_append(&origin, "@%g", match.level);
    snprintf(channel->origin, sizeof channel->origin, "%s", origin);
    free(origin);
    channel->as_rate = match.as_rate;
    convert_units(self, match.variable, channel);
    return true;
}

static bool place_channels(layout *self, cs_error *error) {
    cs_source *source = self->source;
    for (int k = 0; k < source->channel_count; k++) {
        cs_source_channel *channel = &source->channels[k];
        if (cs_channel_from_grid(channel->name))
            continue;
        cs_cf_match match;
        const bool found = cs_cf_find(&self->file, channel->name,
                                      cs_assigned_variable(&source->reading.assignments, channel->name),
                                      source->inventory, &match, error);
        self->variables[k] = match.variable;
        channel->absent = match.variable < 0;
        channel->mismatch = match.mismatch;
        channel->lacks_level = match.lacks_level;
        channel->grid_relative =
            source->mesh && !channel->absent && cs_cf_is_grid_relative(&self->file, match.variable);
        if (source->detail == CS_PROBE || (channel->absent && source->detail == CS_OPTIONAL))
            continue;
        if (!found || !place_channel(self, channel, match, error))
            return false;
    }
    return true;
}

// The axis that a field's samples run along, or NULL.
static const cs_dimension *steps_of(const cs_variable *field) {
    const cs_dimension *found = NULL;
    for (int axis = field->rank - 1; axis >= 0; axis--) {
        const cs_dimension *own = field->axes[axis];
        if (own->kind == CS_AXIS_TIME ||
            (own->kind == CS_AXIS_OTHER && own->length > 1 && (!found || found->kind != CS_AXIS_TIME)))
            found = own;
    }
    return found;
}

static bool depends_on_channels(const layout *self) {
    bool depends = cs_header_has_gaps(&self->file);
    for (const cs_variable *field = self->file.variables;
         field < self->file.variables + self->file.variable_count; field++) {
        if (field->lat_axis < 0)
            continue;
        const cs_dimension *steps = steps_of(field);
        depends |= field->axes[field->lat_axis] != self->lat || field->axes[field->lon_axis] != self->lon ||
                   (steps != self->steps && (steps || self->steps->kind != CS_AXIS_TIME));
    }
    return depends;
}

// Which samples a file has does not depend on the channels asked for, where they leave that open.
static void adopt_remaining_axes(layout *self) {
    for (int pass = 0; pass < 2; pass++) {
        for (int id = 0; id < self->file.variable_count; id++) {
            const cs_variable *variable = &self->file.variables[id];
            if (variable->lat_axis >= 0 && !self->lon) {
                self->lat = variable->axes[variable->lat_axis];
                self->lon = variable->axes[variable->lon_axis];
            }
            for (int axis = 0; variable->lat_axis >= 0 && axis < variable->rank && !self->steps; axis++)
                if (variable->axes[axis]->kind == (pass == 0 ? CS_AXIS_TIME : CS_AXIS_OTHER) &&
                    (pass == 0 || !self->any_placed))
                    self->steps = variable->axes[axis];
            for (int axis = 0; variable->lat_axis >= 0 && axis < variable->rank && !self->leads; axis++)
                if (variable->axes[axis]->kind == CS_AXIS_LEAD)
                    self->leads = variable->axes[axis];
        }
    }
}

// Not masked: a range such as -180 to 180 often outlives a shift of the longitudes.
static double *read_degrees(const cs_header *file, const cs_dimension *axis) {
    if (axis->coordinate < 0)
        return NULL;
    char units[CS_ATTRIBUTE_SIZE];
    bool radians =
        cs_word_in_list(cs_header_text(file, axis->coordinate, "units", units), "rad radian radians");
    double *values = cs_header_values(file, axis->coordinate, axis->length, false);
    for (int64_t i = 0; radians && values && i < axis->length; i++)
        values[i] *= 180 / M_PI;
    return values;
}

static bool read_grid(layout *self, cs_error *error) {
    cs_source *source = self->source;
    if (source->mesh)
        cs_append(&source->matches, "the %lld points of its mesh are remapped to %d x %d, %g degrees apart\n",
                  (long long)source->mesh->stored.height * source->mesh->stored.width, source->grid.height,
                  source->grid.width, cs_grid_lat_spacing(&source->grid));
    if (source->grid.height)
        return true;
    int height = (int)self->lat->length, width = (int)self->lon->length;
    if (self->lat->coordinate < 0 && self->lon->coordinate < 0) {
        cs_append(&source->matches,
                  "the file has no coordinates, so it is taken as global, from the south and from 0 east\n");
        source->grid = cs_grid_global(height, width);
        return true;
    }
    double *lat = read_degrees(&self->file, self->lat), *lon = read_degrees(&self->file, self->lon);
    const cs_dimension *unread = !lat ? self->lat : !lon ? self->lon : NULL;
    bool ok = !unread && cs_grid_from_coordinates(&source->grid, lat, height, lon, width, error);
    if (unread && unread->coordinate >= 0)
        cs_header_fail_to_read(&self->file, unread->coordinate, error);
    else if (unread)
        cs_error_set(error, CS_EXIT_FAILED, "%s: %s has no coordinates; write the file again with them",
                     self->file.path, unread->name);
    else if (!ok)
        cs_error_prefix(error, "%s", self->file.path);
    free(lat);
    free(lon);
    return ok;
}

// Beyond the limit it need not be exact.
static int64_t count_steps(const layout *self) {
    int64_t steps = self->steps ? self->steps->length : 1, leads = self->leads ? self->leads->length : 1;
    return CS_MAX(steps, leads) > CS_MAX_FILE_STEPS ? CS_MAX(steps, leads) : steps * leads;
}

static void measure_sums(layout *self) {
    cs_source *source = self->source;
    for (int k = 0; k < source->channel_count; k++) {
        cs_source_channel *channel = &source->channels[k];
        bool assumed;
        if (!channel->plane.array || !cs_cf_is_sum(&self->file, self->variables[k]))
            continue;
        channel->summed_seconds = cs_cf_summed_seconds(source, &self->file, self->variables[k], &assumed);
        if (assumed)
            cs_append(&source->matches, "%s has no time bounds, so it is taken as a sum over %g h\n",
                      channel->origin, channel->summed_seconds[0] / 3600);
    }
}

static bool place_labels(layout *self, const cs_cf_match *labels, cs_plane *plane, int *set_axis,
                         cs_error *error) {
    cs_label_codes *codes = &self->source->label_codes;
    if (!place_plane(self, labels, plane, set_axis, error) ||
        !cs_cf_label_codes(&self->file, labels->variable, self->source->reading.labels, codes, error))
        return false;
    plane->codes = codes->count || codes->nonzero_class ? codes : NULL;
    return true;
}

static void name_dimensions(const layout *self) {
    cs_source *source = self->source;
    const cs_dimension *axes[] = {source->stored_steps ? NULL : self->steps, source->mesh ? NULL : self->lat,
                                  source->mesh ? NULL : self->lon};
    for (int i = 0; i < CS_COUNT(axes); i++)
        if (axes[i])
            memcpy(source->dimensions[i], axes[i]->name, CS_VARIABLE_NAME_SIZE);
}

static bool place_everything(layout *self, cs_error *error) {
    cs_source *source = self->source;
    cs_cf_match labels = {.variable = cs_cf_find_labels(&self->file, source->reading.labels),
                          .level_axis = -1};
    cs_cf_inventory(&self->file, &source->inventory);
    if (source->offered)
        cs_cf_offer(&self->file, labels.variable, source->offered, &source->not_offered);
    cs_plane plane = {0};
    int set_axis = -1;
    if (!place_channels(self, error) ||
        (labels.variable >= 0 && !place_labels(self, &labels, &plane, &set_axis, error)))
        return false;
    adopt_remaining_axes(self);
    source->depends_on_channels = depends_on_channels(self);
    const bool has_grid = source->grid.height > 0;
    int64_t sets = set_axis >= 0 ? plane.array->shape[set_axis] : labels.variable >= 0;
    if (!cs_source_set_size(source, has_grid ? source->grid.height : self->lat->length,
                            has_grid ? source->grid.width : self->lon->length, count_steps(self), sets,
                            error))
        return false;
    for (int set = 0; set < source->label_sets; set++) {
        if (set_axis >= 0)
            plane.at[set_axis] = set;
        source->labels[set] = plane;
    }
    char text[CS_ATTRIBUTE_SIZE];
    if (labels.variable >= 0 && (cs_header_text(&self->file, labels.variable, "source", text)[0] ||
                                 cs_header_text(&self->file, CS_GLOBAL, "label_source", text)[0]))
        source->label_origin = cs_copy_text(text);
    if (!read_grid(self, error) || !cs_cf_choose_steps(source, &self->file, self->steps, self->leads, error))
        return false;
    measure_sums(self);
    name_dimensions(self);
    cs_run_from_header(&self->file, &source->run);
    return true;
}

bool cs_open_cf_layout(cs_source *source, const cs_file_format *format, cs_error *error) {
    layout self = {.source = source};
    const char *disguise;
    bool ok =
        cs_header_open(&self.file, format, &source->store, error) &&
        (cs_cf_classify_axes(&self.file, &disguise) || cs_cf_open_mesh(source, &self.file, disguise, error));
    source->layout = self.file.layout;
    if (ok) {
        self.located = cs_alloc((size_t)self.file.variable_count, sizeof *self.located);
        ok = place_everything(&self, error);
    }
    free(self.located);
    cs_header_free(&self.file);
    return ok;
}
