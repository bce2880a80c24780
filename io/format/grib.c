#include "io/format/grib.h"

#include "core/base/memory.h"
#include "core/base/sorting.h"
#include "core/geo/calendar.h"
#include "io/format/grib_index.h"

#include <jansson.h>
#include <stdlib.h>
#include <string.h>

// The description of a variable and of its array: its fields, each with its index along the axes that lead
// to it in the place of its time, member and level.
typedef struct {
    cs_grib_content content;
    cs_grib_grid grid;
    int time_axis, member_axis, level_axis; // -1 where it has none
    int count;
    cs_grib_field fields[];
} field_table;

typedef struct {
    int count;
    double *values; // rising
    const cs_dimension *axis;
} coordinate;

typedef struct {
    uint64_t key;
    int rank;
    const cs_dimension *axes[2];
} grid_axes;

typedef struct {
    cs_header *header;
    const cs_grib_index *index;
    coordinate times, members;
    int grid_count;
    grid_axes *grids;
} arranging;

static void set_text(cs_variable *variable, const char *name, const char *text) {
    if (text[0])
        json_object_set_new(variable->attributes, name, json_string_nocheck(text));
}

// It takes the values, which may be NULL. `axis` is NULL for a scalar.
static cs_variable *add_variable(arranging *self, const char *name, const cs_dimension *axis, double *values,
                                 const char *units) {
    cs_variable *variable = cs_header_add_variable(self->header, name);
    variable->attributes = json_object();
    variable->values = values;
    variable->rank = axis != NULL;
    variable->axes[0] = axis;
    set_text(variable, "units", units);
    return variable;
}

static cs_variable *add_axis(arranging *self, const char *name, int64_t length, double *values,
                             const char *units) {
    return add_variable(self, name, cs_header_add_axis(self->header, name, length), values, units);
}

static int compare_reals(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

// It takes the values.
static coordinate distinct(double *values, int count) {
    cs_sort_reals(values, (size_t)count);
    coordinate found = {.values = values};
    for (int i = 0; i < count; i++)
        if (i == 0 || values[i] != values[found.count - 1])
            values[found.count++] = values[i];
    return found;
}

static int place_in(const coordinate *along, double value) {
    const double *found = bsearch(&value, along->values, (size_t)along->count, sizeof value, compare_reals);
    return found ? (int)(found - along->values) : 0;
}

static void add_times_and_members(arranging *self) {
    const cs_grib_index *index = self->index;
    double *times = cs_alloc((size_t)index->field_count, sizeof *times),
           *members = cs_alloc((size_t)index->field_count, sizeof *members);
    int numbered = 0;
    for (int i = 0; i < index->field_count; i++) {
        times[i] = (double)index->fields[i].valid;
        if (index->fields[i].member >= 0)
            members[numbered++] = index->fields[i].member;
    }
    self->times = distinct(times, index->field_count);
    self->times.axis = add_axis(self, "valid_time", self->times.count, times, CS_TIME_UNITS)->axes[0];
    self->members = distinct(members, numbered);
    if (self->members.count > 1)
        self->members.axis = add_axis(self, "number", self->members.count, members, "")->axes[0];
    else if (numbered)
        add_variable(self, "number", NULL, members, "");
    else
        free(members);
}

static double *evenly(double first, double last, int64_t count) {
    double *values = cs_alloc((size_t)count, sizeof *values);
    for (int64_t i = 0; i < count; i++)
        values[i] = first + (last - first) * (double)i / (double)CS_MAX(count - 1, 1);
    return values;
}

// NULL unless the grid is one of latitude and longitude.
static double *latitudes_of(const cs_grib_grid *grid) {
    if (grid->rows && strcmp(grid->type, "regular_ll") == 0)
        return evenly(grid->first_lat, grid->last_lat, grid->rows);
    double *all = grid->rows && strcmp(grid->type, "regular_gg") == 0
                      ? cs_grib_gaussian_latitudes(grid->gaussian)
                      : NULL;
    if (!all)
        return NULL;
    const int64_t count = 2 * grid->gaussian, step = grid->last_lat > grid->first_lat ? -1 : 1;
    int64_t first = 0;
    for (int64_t i = 1; i < count; i++)
        first = fabs(all[i] - grid->first_lat) < fabs(all[first] - grid->first_lat) ? i : first;
    const int64_t last = first + step * (grid->rows - 1);
    double *latitudes = last >= 0 && last < count ? cs_alloc((size_t)grid->rows, sizeof *latitudes) : NULL;
    for (int64_t i = 0; latitudes && i < grid->rows; i++)
        latitudes[i] = all[first + step * i];
    free(all);
    return latitudes;
}

static double *longitudes_of(const cs_grib_grid *grid) {
    const double direction = grid->westward ? -1 : 1, span = direction * (grid->last_lon - grid->first_lon);
    // A region across Greenwich is more readily known as -20 to 40 than as 340 to 400.
    const double first = grid->first_lon - (span < 0 && !grid->westward && grid->first_lon >= 180 ? 360 : 0);
    return evenly(first, first + direction * (span > 0 ? span : span + 360), grid->columns);
}

static field_table *new_table(cs_grib_content content, const cs_grib_grid *grid, const cs_grib_field *fields,
                              int count) {
    field_table *table = cs_alloc(1, sizeof *table + (size_t)count * sizeof *fields);
    *table = (field_table){content, *grid, -1, -1, -1, count};
    memcpy(table->fields, fields, (size_t)count * sizeof *fields);
    return table;
}

static void add_point_coordinates(arranging *self, const grid_axes *axes, const cs_grib_grid *grid,
                                  const cs_grib_field *field) {
    for (int east = 0; east < 2; east++) {
        cs_variable *variable = add_variable(self, east ? "longitude" : "latitude", NULL, NULL,
                                             east ? "degrees_east" : "degrees_north");
        variable->rank = axes->rank;
        memcpy((void *)variable->axes, (const void *)axes->axes, sizeof axes->axes);
        variable->content_key = grid->key;
        variable->description = new_table(east ? CS_GRIB_LONGITUDES : CS_GRIB_LATITUDES, grid, field, 1);
    }
}

static const grid_axes *axes_of(arranging *self, const cs_grib_grid *grid, const cs_grib_field *field) {
    for (int i = 0; i < self->grid_count; i++)
        if (self->grids[i].key == grid->key)
            return &self->grids[i];
    self->grids = cs_grow(self->grids, self->grid_count, sizeof *self->grids);
    grid_axes *axes = &self->grids[self->grid_count++];
    *axes = (grid_axes){.key = grid->key, .rank = grid->rows ? 2 : 1};
    const int x = !grid->by_columns;
    double *latitudes = latitudes_of(grid);
    if (latitudes) {
        axes->axes[!x] = add_axis(self, "latitude", grid->rows, latitudes, "degrees_north")->axes[0];
        axes->axes[x] =
            add_axis(self, "longitude", grid->columns, longitudes_of(grid), "degrees_east")->axes[0];
        return axes;
    }
    if (grid->rows) {
        axes->axes[!x] = cs_header_add_axis(self->header, "y", grid->rows);
        cs_variable *along =
            add_axis(self, "x", grid->columns, evenly(0, grid->westward ? -1 : 1, grid->columns), "");
        set_text(along, "axis", "X");
        axes->axes[x] = along->axes[0];
    } else {
        axes->axes[0] = cs_header_add_axis(self->header, "values", grid->points);
    }
    // ICON's messages leave the places of their points to a file of its grid.
    if (strcmp(grid->type, "unstructured_grid") != 0)
        add_point_coordinates(self, axes, grid, field);
    return axes;
}

// A level lies midway between its edges, and the first has the number 1.
static void add_hybrid_terms(arranging *self, const coordinate *levels, const cs_grib_field *field) {
    int edges;
    double *at_edges = cs_grib_hybrid_edges(self->header->store, &field->place, &edges);
    const int id = self->header->variable_count - 1;
    for (int term = 0;
         at_edges && levels->values[0] >= 1 && levels->values[levels->count - 1] < edges && term < 2;
         term++) {
        double *values = cs_alloc((size_t)levels->count, sizeof *values);
        for (int i = 0; i < levels->count; i++) {
            const double *lower = at_edges + term * edges + (int)levels->values[i];
            values[i] = (lower[-1] + lower[0]) / 2;
        }
        add_variable(self, term ? "hybm" : "hyam", levels->axis, values, term ? "" : "Pa");
        set_text(&self->header->variables[id], "formula_terms", "ap: hyam b: hybm ps: sp");
    }
    free(at_edges);
}

static bool is_hybrid(const cs_grib_series *series) {
    return strcmp(series->level_type, "hybrid") == 0;
}

static bool is_isobaric(const cs_grib_series *series) {
    return strcmp(series->level_type, "isobaricInhPa") == 0;
}

static coordinate add_levels(arranging *self, const cs_grib_series *series, const cs_grib_field *fields,
                             int count) {
    if (!is_hybrid(series) && !is_isobaric(series))
        return (coordinate){0};
    double *values = cs_alloc((size_t)count, sizeof *values);
    for (int i = 0; i < count; i++)
        values[i] = fields[i].level;
    coordinate levels = distinct(values, count);
    cs_variable *variable =
        add_axis(self, series->level_type, levels.count, values, is_hybrid(series) ? "" : "hPa");
    set_text(variable, "long_name", is_hybrid(series) ? "hybrid level" : "pressure");
    set_text(variable, "positive", "down");
    levels.axis = variable->axes[0];
    if (is_hybrid(series))
        add_hybrid_terms(self, &levels, fields);
    return levels;
}

// Of several variables of one parameter, that with the least rank gets its plain name.
static int rank_of(const cs_grib_series *series) {
    const int place = is_isobaric(series)                          ? 0
                      : is_hybrid(series)                          ? 1
                      : strcmp(series->level_type, "surface") == 0 ? 2
                                                                   : 3;
    return 2 * place + (strcmp(series->step_type, "instant") != 0);
}

// The caller frees it.
static char *name_of(const arranging *self, int which) {
    const cs_grib_series *all = cs_grib_series_in(self->index), *own = &all[which];
    bool is_best = true;
    int twins = 0;
    for (int other = 0; other < self->index->series_count; other++) {
        const cs_grib_series *rival = &all[other];
        if (other == which || strcmp(rival->name, own->name) != 0)
            continue;
        is_best &= rank_of(own) < rank_of(rival);
        twins += other < which && strcmp(rival->level_type, own->level_type) == 0 &&
                 rival->level[0] == own->level[0] && strcmp(rival->step_type, own->step_type) == 0;
    }
    char *name = cs_copy_text(own->name);
    if (is_best)
        return name;
    cs_append(&name, "_%s", own->level_type);
    if (own->level[0] != 0)
        cs_append(&name, "_%g", own->level[0]);
    if (strcmp(own->step_type, "instant") != 0)
        cs_append(&name, "_%s", own->step_type);
    if (twins)
        cs_append(&name, "_%d", twins + 1);
    return name;
}

static int add_intervals(arranging *self, const cs_grib_field *fields, int count) {
    double *seconds = cs_alloc((size_t)self->times.count, sizeof *seconds);
    for (int i = 0; i < count; i++)
        seconds[place_in(&self->times, (double)fields[i].valid)] = fields[i].interval;
    add_variable(self, "interval", self->times.axis, seconds, "s");
    return self->header->variable_count - 1;
}

static int lead_along(cs_variable *variable, const cs_dimension *axis) {
    if (!axis)
        return -1;
    variable->axes[variable->rank] = axis;
    return variable->rank++;
}

static void add_series(arranging *self, const cs_grib_field *fields, int count) {
    const cs_grib_series *series = &cs_grib_series_in(self->index)[fields->series];
    const grid_axes *grid = axes_of(self, &series->grid, fields);
    const coordinate levels = add_levels(self, series, fields, count);
    const int intervals = strcmp(series->step_type, "accum") == 0 ? add_intervals(self, fields, count) : -1;
    char *name = name_of(self, fields->series);
    cs_variable *variable = add_variable(self, name, NULL, NULL, series->units);
    free(name);
    variable->intervals = intervals;
    set_text(variable, "standard_name", series->standard_name);
    json_object_set_new(variable->attributes, "_FillValue", json_real(CS_GRIB_MISSING));
    json_object_set_new(variable->attributes, "GRIB_uvRelativeToGrid",
                        json_integer(series->grid.relative_winds));

    field_table *table = variable->description = new_table(CS_GRIB_VALUES, &series->grid, fields, count);
    table->time_axis = lead_along(variable, self->times.axis);
    table->member_axis = lead_along(variable, fields->member >= 0 ? self->members.axis : NULL);
    table->level_axis = lead_along(variable, levels.axis);
    double places = 1;
    for (int axis = 0; axis < variable->rank; axis++)
        places *= (double)variable->axes[axis]->length;
    variable->has_gaps = places != count;
    for (int axis = 0; axis < grid->rank; axis++)
        lead_along(variable, grid->axes[axis]);
    for (cs_grib_field *field = table->fields; field < table->fields + count; field++) {
        field->valid = place_in(&self->times, (double)field->valid);
        field->member = table->member_axis < 0 ? 0 : place_in(&self->members, field->member);
        field->level = table->level_axis < 0 ? 0 : place_in(&levels, field->level);
    }
}

static bool list(cs_header *header, cs_error *error) {
    cs_grib_index *index = cs_grib_index_of(header->store, error);
    if (!index)
        return false;
    header->layout = index->fields[0].place.lengths[CS_GRIB_SECTIONS - 1] ? "GRIB 2" : "GRIB 1";
    arranging self = {header, .index = index};
    add_times_and_members(&self);
    bool any = false;
    for (int first = 0, end = 0; first < index->field_count; first = end) {
        while (end < index->field_count && index->fields[end].series == index->fields[first].series)
            end++;
        const bool is_spectral =
            strcmp(cs_grib_series_in(index)[index->fields[first].series].grid.type, "sh") == 0;
        if (!is_spectral)
            add_series(&self, index->fields + first, end - first);
        any |= !is_spectral;
    }
    free(self.grids);
    free(index);
    return any ||
           cs_fail(error, "%s: its fields are spectral; put them on a grid, for example with cdo sp2gp",
                   header->path);
}

static const cs_grib_field *field_at(const field_table *table, const int64_t *at) {
    if (table->content != CS_GRIB_VALUES)
        return table->fields;
    const cs_grib_field wanted = {.series = table->fields[0].series,
                                  .valid = at[table->time_axis],
                                  .member = table->member_axis < 0 ? 0 : (int32_t)at[table->member_axis],
                                  .level = table->level_axis < 0 ? 0 : (double)at[table->level_axis]};
    return bsearch(&wanted, table->fields, (size_t)table->count, sizeof wanted, cs_grib_compare_fields);
}

static bool exists(const cs_array *array, const int64_t *at) {
    return field_at(array->description, at) != NULL;
}

static bool fetch(const cs_array *array, cs_tile *tile, size_t bytes, cs_error *error) {
    (void)bytes;
    const field_table *table = array->description;
    const cs_grib_field *field = field_at(table, tile->start);
    if (!field)
        return cs_fail(error, "%s: it has no message for %s at this time and level; download it again",
                       array->store->path, array->name);
    for (int section = 0; section < CS_GRIB_SECTIONS; section++)
        tile->bytes_read += field->place.lengths[section];
    return cs_grib_decode(array->store, &field->place, table->content, table->grid.points,
                          (double *)tile->values, error);
}

static bool locate(const cs_header *header, int variable, cs_array *array, cs_error *error) {
    static const cs_chunk_access FIELDS = {fetch, exists};
    const field_table *table = header->variables[variable].description;
    if (!table)
        return cs_fail(error, "%s: %s is no field; choose another variable", header->path, array->name);
    if (table->grid.alternating)
        return cs_fail(error,
                       "%s: the rows of %s run to and fro; set them in one direction with grib_set -s "
                       "swapScanningAlternativeRows=1",
                       header->path, array->name);
    const size_t bytes = sizeof *table + (size_t)table->count * sizeof *table->fields;
    array->description = memcpy(cs_resize(NULL, bytes, 1), table, bytes);
    array->storage = CS_THROUGH_FORMAT;
    array->chunks = &FIELDS;
    for (int axis = 0; axis < array->rank; axis++)
        array->chunk[axis] = axis >= array->rank - (table->grid.rows ? 2 : 1) ? array->shape[axis] : 1;
    return true;
}

const cs_file_format cs_grib_format = {".grib .grib1 .grib2 .grb .grb1 .grb2", "grib_copy -w",
                                       .recognises = cs_grib_starts, .list = list, .locate = locate};
