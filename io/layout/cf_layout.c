#include "io/layout/cf_layout.h"

#include "core/base/memory.h"
#include "core/base/numeric.h"
#include "io/field/vocabulary.h"
#include "io/layout/cf_axes.h"
#include "io/layout/cf_match.h"
#include "io/layout/cf_time.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

typedef struct {
    cs_source *source;
    cs_netcdf_file file;
    const cs_netcdf_axis *lat, *lon, *steps, *leads; // those of the first variable that has them
    cs_array **arrays;                               // by variable, once located
} layout;

static bool share_axis(layout *self, const cs_netcdf_axis **common, const cs_netcdf_axis *axis,
                       const char *name, cs_error *error) {
    if (*common && *common != axis)
        return cs_fail(
            error,
            "%s: %s runs along %s, but another of the variables along %s; put them on one grid and "
            "time axis with climseg-data import",
            self->file.path, name, axis->name, (*common)->name);
    *common = axis;
    return true;
}

// Gives a meaning to each further axis. `set_axis` is NULL unless the variable may have label sets.
static bool place_axes(layout *self, const cs_cf_match *match, cs_plane *plane, int *set_axis,
                       cs_error *error) {
    const cs_netcdf_variable *variable = &self->file.variables[match->variable];
    for (int axis = 0; axis < variable->rank; axis++)
        if (variable->axes[axis]->kind == CS_AXIS_TIME &&
            (plane->step_axis < 0 || variable->axes[axis]->length != 1))
            plane->step_axis = axis;
    for (int axis = 0; axis < variable->rank; axis++) {
        const cs_netcdf_axis *other = variable->axes[axis];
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
            return cs_fail(
                error, "%s: %s has %lld entries along %s; %s. The file has: %s", self->file.path,
                variable->name, (long long)other->length, other->name,
                other->kind == CS_AXIS_LEVEL
                    ? "name it with a pressure level, as in u@850, after interpolating to one if need be"
                    : "keep one of them, for example with ncks -d",
                self->source->inventory);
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
    const cs_netcdf_variable *variable = &self->file.variables[match->variable];
    cs_array **array = &self->arrays[match->variable];
    if (!*array &&
        !cs_netcdf_locate(&self->file, match->variable, *array = cs_source_new_array(self->source), error))
        return false;
    *plane = cs_plane_of(*array, variable->lat_axis, variable->lon_axis);
    cs_element element;
    if (!cs_netcdf_encoding(&self->file, match->variable, &plane->encoding, &element, error))
        return false;
    if (cs_element_size(element) == cs_element_size((*array)->element) &&
        (*array)->element < CS_ELEMENT_FLOAT16)
        (*array)->element = element;
    return place_axes(self, match, plane, set_axis, error);
}

static void convert_units(layout *self, int variable, cs_source_channel *channel) {
    char units[CS_ATTRIBUTE_SIZE], note[2 * CS_ATTRIBUTE_SIZE] = "";
    cs_netcdf_text(&self->file, variable, "units", units);
    cs_conversion conversion;
    if (cs_find_conversion(units, channel->units, &conversion)) {
        channel->plane.encoding.scale *= conversion.scale;
        channel->plane.encoding.offset =
            channel->plane.encoding.offset * conversion.scale + conversion.offset;
        snprintf(channel->units, sizeof channel->units, "%s", conversion.units);
        if (conversion.scale != 1 || conversion.offset != 0)
            snprintf(note, sizeof note, ", converted from %s to %s", units, conversion.units);
    } else {
        if (units[0] && channel->units[0])
            snprintf(note, sizeof note, ", left in %s, which cannot be converted to %s", units,
                     channel->units);
        snprintf(channel->units, sizeof channel->units, "%.*s", CS_CHANNEL_NAME_SIZE - 1, units);
    }
    if (note[0] || strcmp(channel->name, channel->origin) != 0)
        cs_append(&self->source->matches, "%s = %s%s\n", channel->name, channel->origin, note);
}

static bool place_channels(layout *self, cs_error *error) {
    cs_source *source = self->source;
    for (cs_source_channel *channel = source->channels; channel < source->channels + source->channel_count;
         channel++) {
        if (cs_channel_from_grid(channel->name))
            continue;
        cs_cf_match match;
        bool found = cs_cf_find(&self->file, channel->name, source->inventory, &match, error);
        channel->absent = match.variable < 0;
        if (channel->absent && source->detail == CS_OPTIONAL)
            continue;
        if (!found || !place_plane(self, &match, &channel->plane, NULL, error))
            return false;
        char *origin = cs_copy_text(self->file.variables[match.variable].name);
        if (match.level > 0)
            cs_append(&origin, "@%g", match.level);
        snprintf(channel->origin, sizeof channel->origin, "%s", origin);
        free(origin);
        convert_units(self, match.variable, channel);
    }
    return true;
}

// Which samples a file has does not depend on the channels asked for, where they leave that open.
static void adopt_remaining_axes(layout *self) {
    for (int pass = 0; pass < 2; pass++) {
        for (int id = 0; id < self->file.variable_count; id++) {
            const cs_netcdf_variable *variable = &self->file.variables[id];
            if (variable->lat_axis >= 0 && !self->lat) {
                self->lat = variable->axes[variable->lat_axis];
                self->lon = variable->axes[variable->lon_axis];
            }
            for (int axis = 0; variable->lat_axis >= 0 && axis < variable->rank && !self->steps; axis++)
                if (variable->axes[axis]->kind == (pass == 0 ? CS_AXIS_TIME : CS_AXIS_OTHER) &&
                    (pass == 0 || self->source->array_count == 0))
                    self->steps = variable->axes[axis];
            for (int axis = 0; variable->lat_axis >= 0 && axis < variable->rank && !self->leads; axis++)
                if (variable->axes[axis]->kind == CS_AXIS_LEAD)
                    self->leads = variable->axes[axis];
        }
    }
}

// Not masked: a range such as -180 to 180 often outlives a shift of the longitudes.
static double *read_degrees(const cs_netcdf_file *file, const cs_netcdf_axis *axis) {
    if (axis->coordinate < 0)
        return NULL;
    char units[CS_ATTRIBUTE_SIZE];
    bool radians =
        cs_word_in_list(cs_netcdf_text(file, axis->coordinate, "units", units), "rad radian radians");
    double *values = cs_netcdf_values(file, axis->coordinate, axis->length, false);
    for (int64_t i = 0; radians && values && i < axis->length; i++)
        values[i] *= 180 / M_PI;
    return values;
}

static bool read_grid(layout *self, cs_error *error) {
    int height = (int)self->lat->length, width = (int)self->lon->length;
    cs_source *source = self->source;
    if (self->lat->coordinate < 0 && self->lon->coordinate < 0) {
        cs_append(&source->matches,
                  "the file has no coordinates, so it is taken as global, from the south and from 0 east\n");
        source->grid = cs_grid_global(height, width);
        return true;
    }
    double *lat = read_degrees(&self->file, self->lat), *lon = read_degrees(&self->file, self->lon);
    const cs_netcdf_axis *unread = !lat ? self->lat : !lon ? self->lon : NULL;
    bool ok = !unread && cs_grid_from_coordinates(&source->grid, lat, height, lon, width, error);
    if (unread && unread->coordinate >= 0)
        cs_netcdf_fail_to_read(&self->file, unread->coordinate, error);
    else if (unread)
        cs_error_set(error, CS_EXIT_FAILED, "%s: %s has no coordinates; write the file again with them",
                     self->file.path, unread->name);
    else if (!ok)
        cs_error_prefix(error, "%s", self->file.path);
    free(lat);
    free(lon);
    return ok;
}

// By valid time, and then the shortest lead time first, which is the latest start.
static int compare_forecast_steps(const void *a, const void *b, void *context) {
    const cs_source *source = context;
    const int first = *(const int *)a, second = *(const int *)b;
    const cs_time *times = source->times;
    if (!times[first].calendar && !times[second].calendar)
        return first - second;
    int order = cs_time_compare(times[first], times[second]);
    order =
        order ? order
              : cs_time_compare(times[second - second % source->leads], times[first - first % source->leads]);
    return order ? order : first - second;
}

// Forecasts that overlap have several fields for one time, of which the freshest is the sample.
static void order_forecast_steps(cs_source *source, int leads) {
    int *places = source->forecast_steps = cs_alloc((size_t)source->steps, sizeof *places), kept = 0;
    source->leads = leads;
    for (int step = 0; step < source->steps; step++)
        places[step] = step;
    qsort_r(places, (size_t)source->steps, sizeof *places, compare_forecast_steps, source);
    cs_time *times = cs_alloc((size_t)source->steps, sizeof *times);
    for (int step = 0; step < source->steps; step++) {
        cs_time time = source->times[places[step]];
        if (kept > 0 && time.calendar && cs_time_compare(time, times[kept - 1]) == 0)
            continue;
        times[kept] = time;
        places[kept++] = places[step];
    }
    if (kept < source->steps)
        cs_append(&source->matches,
                  "the forecasts overlap, so each time is taken from the latest start: %d of %d steps\n",
                  kept, source->steps);
    free(source->times);
    source->times = times;
    source->steps = kept;
}

static bool read_times(layout *self, cs_error *error) {
    if (!cs_cf_read_times(&self->file, self->steps, self->leads, self->source->times, error))
        return false;
    if (self->leads && self->leads->length > 1)
        order_forecast_steps(self->source, (int)self->leads->length);
    return true;
}

// Beyond the limit it need not be exact.
static int64_t count_steps(const layout *self) {
    int64_t steps = self->steps ? self->steps->length : 1, leads = self->leads ? self->leads->length : 1;
    return CS_MAX(steps, leads) > CS_MAX_FILE_STEPS ? CS_MAX(steps, leads) : steps * leads;
}

static int find_labels(const cs_netcdf_file *file) {
    int found = -1;
    for (int id = 0; id < file->variable_count; id++)
        if (file->variables[id].lat_axis >= 0 &&
            (found < 0 ? strcasecmp : strcmp)(file->variables[id].name, "LABELS") == 0)
            found = id;
    return found;
}

static bool place_everything(layout *self, cs_error *error) {
    cs_source *source = self->source;
    cs_cf_match labels = {.variable = find_labels(&self->file), .level_axis = -1};
    cs_cf_inventory(&self->file, &source->inventory);
    if (source->offered)
        cs_cf_offer(&self->file, labels.variable, source->offered, &source->not_offered);
    cs_plane plane = {0};
    int set_axis = -1;
    if (!place_channels(self, error) ||
        (labels.variable >= 0 && !place_plane(self, &labels, &plane, &set_axis, error)))
        return false;
    adopt_remaining_axes(self);
    int64_t sets = set_axis >= 0 ? plane.array->shape[set_axis] : labels.variable >= 0;
    if (!cs_source_set_size(source, self->lat->length, self->lon->length, count_steps(self), sets, error))
        return false;
    for (int set = 0; set < source->label_sets; set++) {
        if (set_axis >= 0)
            plane.at[set_axis] = set;
        source->labels[set] = plane;
    }
    char text[CS_ATTRIBUTE_SIZE];
    if (labels.variable >= 0 && (cs_netcdf_text(&self->file, labels.variable, "source", text)[0] ||
                                 cs_netcdf_text(&self->file, NC_GLOBAL, "label_source", text)[0]))
        source->label_origin = cs_copy_text(text);
    return read_grid(self, error) && read_times(self, error);
}

bool cs_open_cf_layout(cs_source *source, cs_error *error) {
    layout self = {.source = source};
    bool ok =
        cs_netcdf_file_open(&self.file, &source->store, error) && cs_cf_classify_axes(&self.file, error);
    source->layout = self.file.format;
    if (ok) {
        self.arrays = cs_alloc((size_t)self.file.variable_count, sizeof(cs_array *));
        ok = place_everything(&self, error);
    }
    free(self.arrays);
    cs_netcdf_free(&self.file);
    return ok;
}
