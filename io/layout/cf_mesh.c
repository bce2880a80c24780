#include "io/layout/cf_mesh.h"

#include "core/base/random.h"
#include "io/file/identity.h"
#include "io/format/formats.h"
#include "io/layout/cf_axes.h"
#include "io/layout/mesh_reading.h"

#include <stdlib.h>
#include <string.h>

// What WRF, MPAS, ICON, UGRID, SCRIP and NEMO call the centres of their cells.
static const char *const CENTRE_NAMES[] = {
    "XLAT XLAT_M latCell clat face_lat Mesh2_face_y grid_center_lat nav_lat",
    "XLONG XLONG_M lonCell clon face_lon Mesh2_face_x grid_center_lon nav_lon"};

// Two variables that give points their places, and the axes of the fields at those points.
typedef struct {
    const cs_header *file; // that has the two
    int ids[2];            // latitude, longitude
    int rank;              // without a leading time
    const cs_dimension *axes[2];
    int score;
} places;

static bool is_coordinate(const cs_header *file, int id, bool east) {
    const cs_variable *variable = &file->variables[id];
    return variable->holds == CS_NUMBERS && variable->rank > 0 &&
           (cs_word_in_list(variable->name, CENTRE_NAMES[east]) ||
            cs_cf_kind_of_coordinate(file, id) == (east ? CS_AXIS_LON : CS_AXIS_LAT));
}

static int position_of(const cs_variable *variable, const cs_dimension *axis) {
    for (int i = 0; i < variable->rank; i++)
        if (variable->axes[i] == axis)
            return i;
    return -1;
}

// Coordinates, their bounds and the links between cells are no fields.
static bool is_field_on(const cs_header *file, int id, const places *mesh) {
    const cs_variable *variable = &file->variables[id];
    if (variable->holds != CS_NUMBERS || variable->rank == CS_HDF5_MAX_RANK ||
        position_of(variable, mesh->axes[0]) < 0 || position_of(variable, mesh->axes[mesh->rank - 1]) < 0)
        return false;
    const char *suffix = strrchr(variable->name, '_');
    return !is_coordinate(file, id, false) && !is_coordinate(file, id, true) &&
           !cs_header_has(file, id, "cf_role") &&
           !(suffix && cs_word_in_list(suffix, "_bnds _bounds _vertices")) &&
           !(variable->rank == 1 && variable->axes[0]->coordinate == id);
}

static int count_fields(const cs_header *file, const places *mesh) {
    int count = 0;
    for (int id = 0; id < file->variable_count; id++)
        count += is_field_on(file, id, mesh);
    return count;
}

// The axis of the data that one of --mesh stands for: of its length, and if possible of its name.
static const cs_dimension *counterpart(const cs_header *data, const cs_dimension *axis,
                                       const cs_dimension *taken) {
    const cs_dimension *found = NULL;
    for (int i = 0; i < data->axis_count; i++) {
        const cs_dimension *own = data->axes[i];
        if (own != taken && own->length == axis->length && own->kind != CS_AXIS_TIME &&
            (!found || strcmp(own->name, axis->name) == 0))
            found = own;
    }
    return found;
}

static void consider_pair(const cs_header *data, const cs_header *file, int lat, int lon, places *best) {
    const cs_variable *north = &file->variables[lat], *east = &file->variables[lon];
    const int skipped =
        north->rank > 1 && (north->axes[0]->kind == CS_AXIS_TIME || north->axes[0]->length == 1);
    places pair = {file, {lat, lon}, .rank = north->rank - skipped};
    if (pair.rank > 2 || north->rank != east->rank ||
        memcmp((const void *)north->axes, (const void *)east->axes, sizeof north->axes) != 0)
        return;
    for (int i = 0; i < pair.rank; i++) {
        const cs_dimension *axis = north->axes[skipped + i];
        pair.axes[i] = file == data ? axis : counterpart(data, axis, i ? pair.axes[0] : NULL);
        if (!pair.axes[i])
            return;
    }
    const int fields = count_fields(data, &pair);
    pair.score =
        fields + (fields && cs_word_in_list(north->name, CENTRE_NAMES[0]) ? CS_MAX_FILE_VARIABLES : 0);
    if (pair.score > best->score)
        *best = pair;
}

// The pair with the most fields, unless one is known to be that of the cells' centres.
static places find_places(const cs_header *data, const cs_header *file) {
    enum { MOST_CANDIDATES = 32 };
    int candidates[2][MOST_CANDIDATES], counts[2] = {0};
    for (int id = 0; id < file->variable_count; id++)
        for (int east = 0; east < 2; east++)
            if (counts[east] < MOST_CANDIDATES && is_coordinate(file, id, east))
                candidates[east][counts[east]++] = id;
    places best = {0};
    for (int i = 0; i < counts[0]; i++)
        for (int j = 0; j < counts[1]; j++)
            consider_pair(data, file, candidates[0][i], candidates[1][j], &best);
    return best;
}

static bool runs_along(const cs_header *file, const cs_dimension *axis, bool x) {
    char text[CS_ATTRIBUTE_SIZE];
    if (cs_word_in_list(axis->name,
                        x ? "x rlon west_east grid_longitude" : "y rlat south_north grid_latitude"))
        return true;
    return axis->coordinate >= 0 &&
           (cs_word_in_list(cs_header_text(file, axis->coordinate, "axis", text), x ? "X" : "Y") ||
            cs_word_in_list(cs_header_text(file, axis->coordinate, "standard_name", text),
                            x ? "grid_longitude projection_x_coordinate"
                              : "grid_latitude projection_y_coordinate"));
}

static bool shape_points(const cs_header *data, const places *mesh, cs_mesh_points *points, cs_error *error) {
    const int64_t rows = mesh->rank == 2 ? mesh->axes[0]->length : 1,
                  columns = mesh->axes[mesh->rank - 1]->length;
    const double count = (double)rows * (double)columns;
    if (count < 1 || count > CS_MAX_MESH_POINTS)
        return cs_fail(error, "%s: its mesh has %.0f points, and the limit is 1 to %d; cut out a region",
                       data->path, count, CS_MAX_MESH_POINTS);
    *points = (cs_mesh_points){(int)rows, (int)columns,
                               .x_is_first = mesh->rank == 2 && runs_along(data, mesh->axes[0], true)};
    const cs_dimension *x = mesh->axes[points->x_is_first ? 0 : mesh->rank - 1];
    double *along = mesh->rank == 2 && x->length > 1 && x->coordinate >= 0
                        ? cs_header_values(data, x->coordinate, x->length, false)
                        : NULL;
    points->x_falls = along && along[1] < along[0] && along[x->length - 1] < along[x->length - 2];
    free(along);
    enum { BYTES_A_POINT = 100 };
    return count < 1e6 ||
           cs_memory_fits(count * BYTES_A_POINT, 1, data->path, "use fewer ranks a node", error);
}

static bool locate_places(cs_source *source, const places *mesh, cs_plane planes[2], cs_error *error) {
    for (int east = 0; east < 2; east++) {
        const int id = mesh->ids[east];
        const cs_variable *variable = &mesh->file->variables[id];
        cs_array *array = cs_source_new_array(source);
        planes[east] =
            cs_plane_of(array, mesh->rank == 2 ? variable->rank - 2 : variable->rank, variable->rank - 1);
        planes[east].step_axis = variable->rank > mesh->rank ? 0 : -1;
        cs_encoding *encoding = &planes[east].encoding;
        if (!cs_header_locate(mesh->file, id, array, encoding, error))
            return false;
        // A range such as -180 to 180 often outlives a shift of the longitudes.
        encoding->valid_min = -INFINITY;
        encoding->valid_max = INFINITY;
        char units[CS_ATTRIBUTE_SIZE];
        if (cs_header_text(mesh->file, id, "units", units)[0]
                ? cs_word_in_list(units, "rad radian radians")
                : cs_word_in_list(variable->name, "latCell lonCell clat clon")) {
            encoding->scale /= CS_RADIANS;
            encoding->offset /= CS_RADIANS;
        }
    }
    return true;
}

static void mark_axes(cs_header *data, const places *mesh) {
    for (int i = 0; i < data->axis_count; i++)
        if (data->axes[i] == mesh->axes[0] || data->axes[i] == mesh->axes[mesh->rank - 1])
            data->axes[i]->kind = CS_AXIS_MESH;
}

// `key` is that of the coordinates if it is known without reading them, or else 0.
static bool open_stored(cs_source *source, cs_header *data, const places *mesh, uint64_t key,
                        cs_error *error) {
    cs_mesh_points points;
    cs_plane planes[2];
    mark_axes(data, mesh);
    if (!shape_points(data, mesh, &points, error))
        return false;
    key = key ? cs_random_key(key,
                              (uint64_t)mesh->ids[0] << 2 | (uint64_t)points.x_is_first << 1 | points.x_falls)
              : 0;
    if (key && (source->mesh = cs_mesh_find(key)))
        return true;
    const int known_arrays = source->array_count;
    const bool ok = locate_places(source, mesh, planes, error) &&
                    cs_source_read_mesh(source, planes, points, key, mesh->file == data, error);
    while (!source->mesh_places[0].array && source->array_count > known_arrays) {
        cs_array_close(source->arrays[--source->array_count]);
        free(source->arrays[source->array_count]);
    }
    return ok;
}

static bool open_apart(cs_source *source, cs_header *data, places *mesh, cs_error *error) {
    const char *path = source->reading.mesh, *disguise;
    cs_store store;
    cs_header file = {0};
    cs_file_identity identity;
    const cs_file_format *format;
    bool ok = cs_store_open(&store, path, error) && (format = cs_format_of(&store, error)) &&
              cs_header_open(&file, format, &store, error) && cs_file_identify(path, &identity, error);
    if (ok) {
        cs_cf_classify_axes(&file, &disguise);
        *mesh = find_places(data, &file);
        ok = mesh->score
                 ? open_stored(source, data, mesh, cs_identity_key(&identity), error)
                 : cs_fail(error,
                           "%s: it has no latitudes and longitudes for as many points as the variables of "
                           "%s have; give the file with the centres of that grid's cells",
                           path, data->path);
    }
    if (!ok)
        cs_error_prefix(error, "--mesh");
    cs_header_free(&file);
    cs_store_close(&store);
    mesh->file = NULL;
    return ok;
}

static int find_pole(const cs_header *file) {
    for (int id = 0; id < file->variable_count; id++)
        if (cs_header_numbers(file, id, "grid_north_pole_latitude").count &&
            cs_header_numbers(file, id, "grid_north_pole_longitude").count)
            return id;
    return -1;
}

static places find_rotated_axes(const cs_header *file) {
    places mesh = {file, .rank = 2};
    for (int i = 0; i < file->axis_count; i++) {
        const cs_dimension *axis = file->axes[i];
        for (int x = 0; x < 2; x++)
            if (!mesh.axes[x] && axis->coordinate >= 0 &&
                (runs_along(file, axis, x) ||
                 cs_word_in_list(axis->name, x ? "lon longitude" : "lat latitude")))
                mesh.axes[x] = axis;
    }
    mesh.score = mesh.axes[0] && mesh.axes[1] && mesh.axes[0] != mesh.axes[1] ? count_fields(file, &mesh) : 0;
    return mesh;
}

static bool open_rotated(cs_source *source, cs_header *file, const places *mesh, int pole, cs_error *error) {
    cs_mesh_points points;
    mark_axes(file, mesh);
    if (!shape_points(file, mesh, &points, error))
        return false;
    double *lat = cs_header_values(file, mesh->axes[0]->coordinate, points.rows, false),
           *lon = cs_header_values(file, mesh->axes[1]->coordinate, points.columns, false);
    const bool ok =
        lat && lon
            ? cs_source_make_rotated_mesh(
                  source, points, lat, lon,
                  (cs_rotated_pole){cs_header_numbers(file, pole, "grid_north_pole_latitude").values[0],
                                    cs_header_numbers(file, pole, "grid_north_pole_longitude").values[0],
                                    cs_header_numbers(file, pole, "north_pole_grid_longitude").values[0]},
                  error)
            : cs_header_fail_to_read(file, mesh->axes[lat != NULL]->coordinate, error);
    free(lat);
    free(lon);
    return ok;
}

static bool fail_without_places(const cs_header *file, const char *disguise, cs_error *error) {
    if (disguise)
        return cs_fail(
            error,
            "%s: its grid is %s, but it has neither the latitudes and longitudes of its points nor a "
            "rotated pole; give a file that has them with --mesh",
            file->path, disguise);
    return cs_fail(
        error,
        "%s: it has no /climate/data, and no variable with latitude and longitude axes; give those the "
        "units degrees_north and degrees_east, name the grid's file with --mesh, or move the file out "
        "of the folder",
        file->path);
}

bool cs_cf_open_mesh(cs_source *source, cs_header *file, const char *disguise, cs_error *error) {
    places mesh = find_places(file, file);
    const int pole = find_pole(file);
    bool ok;
    if (mesh.score)
        ok = open_stored(source, file, &mesh, file->variables[mesh.ids[0]].content_key, error);
    else if (pole >= 0 && (mesh = find_rotated_axes(file)).score)
        ok = open_rotated(source, file, &mesh, pole, error);
    else
        ok = source->reading.mesh ? open_apart(source, file, &mesh, error)
                                  : fail_without_places(file, disguise, error);
    if (!ok)
        return false;
    const bool second = source->mesh->lat_is_second;
    for (int id = 0; id < file->variable_count; id++) {
        cs_variable *variable = &file->variables[id];
        if (!is_field_on(file, id, &mesh))
            continue;
        variable->lat_axis = mesh.rank == 2 ? position_of(variable, mesh.axes[second]) : variable->rank;
        variable->lon_axis = position_of(variable, mesh.axes[mesh.rank == 2 && !second]);
    }
    source->grid = cs_grid_copy(&source->mesh->grid);
    if (source->mesh->is_regular) {
        cs_mesh_release(source->mesh);
        source->mesh = NULL;
    }
    return true;
}

// WRF marks its variables in a way of its own.
bool cs_cf_is_grid_relative(const cs_header *file, int variable) {
    char text[CS_ATTRIBUTE_SIZE], other[CS_CHANNEL_NAME_SIZE];
    const cs_variable *field = &file->variables[variable];
    if (field->lat_axis == field->rank)
        return false;
    if (cs_word_in_list(cs_header_text(file, variable, "standard_name", text),
                        "x_wind y_wind grid_eastward_wind grid_northward_wind"))
        return true;
    return cs_other_component(field->name, other) &&
           (cs_header_numbers(file, variable, "GRIB_uvRelativeToGrid").values[0] == 1 ||
            (cs_header_has(file, CS_GLOBAL, "MAP_PROJ") && !strstr(text, "ward_wind")));
}
