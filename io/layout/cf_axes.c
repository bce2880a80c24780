#include "io/layout/cf_axes.h"

#include "core/base/numeric.h"
#include "io/field/vocabulary.h"
#include "io/layout/cf_time.h"

#include <string.h>

static const struct {
    cs_axis_kind kind;
    const char *names, *standard_names, *units, *letter;
} SIGNS[] = {
    {CS_AXIS_LAT, "lat latitude lats lat_0 nlat ydim g0_lat_0 g0_lat_1", "latitude",
     "degrees_north degree_north degrees_N degree_N degreesN degreeN", "Y"},
    {CS_AXIS_LON, "lon longitude lons long lon_0 nlon xdim g0_lon_1 g0_lon_2", "longitude",
     "degrees_east degree_east degrees_E degree_E degreesE degreeE", "X"},
    {CS_AXIS_TIME, "time valid_time times t timestep date time_counter", "time", "", "T"},
    {CS_AXIS_LEVEL,
     "level lev plev levels levelist pressure pressure_level isobaric isobaricInhPa height depth",
     "air_pressure height altitude", "Pa hPa mb mbar millibar millibars", "Z"},
    {CS_AXIS_MEMBER, "member member_id number ens ensemble ensemble_member realization", "realization", "",
     "E"},
    {CS_AXIS_VERSION, "expver", "", "", ""},
};

static cs_axis_kind kind_by_name(const char *name) {
    for (int i = 0; i < CS_COUNT(SIGNS); i++)
        if (cs_word_in_list(name, SIGNS[i].names))
            return SIGNS[i].kind;
    return CS_AXIS_OTHER;
}

static cs_axis_kind kind_of_coordinate(const cs_netcdf_file *file, int variable) {
    char units[CS_ATTRIBUTE_SIZE], standard_name[CS_ATTRIBUTE_SIZE], letter[CS_ATTRIBUTE_SIZE];
    cs_netcdf_text(file, variable, "units", units);
    cs_netcdf_text(file, variable, "standard_name", standard_name);
    cs_netcdf_text(file, variable, "axis", letter);
    if (cs_word_in_list(standard_name,
                        "grid_latitude grid_longitude projection_x_coordinate projection_y_coordinate"))
        return CS_AXIS_OTHER;
    if (strcasestr(units, " since "))
        return CS_AXIS_TIME;
    if (cs_cf_is_lead_time(file, variable))
        return CS_AXIS_LEAD;
    bool in_degrees = strcasestr(units, "deg") != NULL;
    for (int i = 0; i < CS_COUNT(SIGNS); i++) {
        bool horizontal = SIGNS[i].kind == CS_AXIS_LAT || SIGNS[i].kind == CS_AXIS_LON;
        if (cs_word_in_list(units, SIGNS[i].units) ||
            cs_word_in_list(standard_name, SIGNS[i].standard_names) ||
            (cs_word_in_list(letter, SIGNS[i].letter) && (in_degrees || !horizontal)))
            return SIGNS[i].kind;
    }
    if (cs_netcdf_text(file, variable, "positive", units)[0])
        return CS_AXIS_LEVEL;
    return kind_by_name(file->variables[variable].name);
}

// Its own coordinate variable decides; else one like lat(y); else its name, unless the grid is curvilinear.
static void classify_axis(const cs_netcdf_file *file, cs_netcdf_axis *axis) {
    cs_axis_kind found = CS_AXIS_OTHER;
    bool irregular = false;
    for (int id = 0; id < file->variable_count; id++) {
        const cs_netcdf_variable *variable = &file->variables[id];
        if (variable->rank == 1 && variable->axes[0] == axis && strcmp(variable->name, axis->name) == 0) {
            axis->coordinate = id;
            axis->kind = kind_of_coordinate(file, id);
            if (axis->kind != CS_AXIS_OTHER)
                return;
        }
    }
    for (int id = 0; id < file->variable_count; id++) {
        const cs_netcdf_variable *variable = &file->variables[id];
        if (variable->rank < 1 || variable->rank > 2 ||
            (variable->axes[0] != axis && variable->axes[variable->rank - 1] != axis))
            continue;
        cs_axis_kind kind = kind_of_coordinate(file, id);
        bool horizontal = kind == CS_AXIS_LAT || kind == CS_AXIS_LON;
        irregular |= horizontal && (variable->rank == 2 || (found != CS_AXIS_OTHER && found != kind));
        if (variable->rank == 1 && (horizontal || (kind == CS_AXIS_TIME && found == CS_AXIS_OTHER))) {
            found = kind;
            axis->coordinate = id;
        }
    }
    axis->kind = irregular ? CS_AXIS_OTHER : found != CS_AXIS_OTHER ? found : kind_by_name(axis->name);
}

static void find_grid_axes(cs_netcdf_variable *variable) {
    int lat = -1, lon = -1;
    for (int axis = 0; axis < variable->rank; axis++) {
        lat = variable->axes[axis]->kind == CS_AXIS_LAT ? axis : lat;
        lon = variable->axes[axis]->kind == CS_AXIS_LON ? axis : lon;
    }
    if (lat >= 0 && lon >= 0 && variable->type != NC_CHAR && variable->type != NC_STRING) {
        variable->lat_axis = lat;
        variable->lon_axis = lon;
    }
}

bool cs_cf_classify_axes(cs_netcdf_file *file, cs_error *error) {
    for (int i = 0; i < file->axis_count; i++)
        classify_axis(file, &file->axes[i]);
    const char *irregular = NULL;
    for (int id = 0; id < file->variable_count; id++) {
        cs_netcdf_variable *variable = &file->variables[id];
        find_grid_axes(variable);
        if (variable->rank > 0 && variable->lat_axis < 0 && variable->axes[0]->kind != CS_AXIS_LAT &&
            kind_of_coordinate(file, id) == CS_AXIS_LAT)
            irregular = variable->rank == 1 ? "unstructured" : "curvilinear";
        if (cs_word_in_list(variable->name, "rlat XLAT rotated_pole Lambert_Conformal"))
            irregular = "curvilinear";
    }
    for (int id = 0; id < file->variable_count; id++)
        if (file->variables[id].lat_axis >= 0)
            return true;
    if (irregular)
        return cs_fail(error,
                       "%s: its grid is %s; put it on a latitude-longitude grid first, for example with cdo "
                       "remapbil,r1152x768 or ncremap",
                       file->path, irregular);
    return cs_fail(
        error,
        "%s: it has no /climate/data, and no variable with latitude and longitude axes; give those "
        "the units degrees_north and degrees_east, or move the file out of the folder",
        file->path);
}
