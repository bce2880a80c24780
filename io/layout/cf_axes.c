#include "io/layout/cf_axes.h"

#include "core/base/numeric.h"
#include "io/field/vocabulary.h"
#include "io/layout/cf_time.h"

#include <stdlib.h>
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

// "rotated" or "projected" for a coordinate that is no true latitude or longitude, whatever its name; else
// NULL.
static const char *disguise_of(const cs_header *file, int variable) {
    char text[CS_ATTRIBUTE_SIZE];
    cs_header_text(file, variable, "standard_name", text);
    if (cs_word_in_list(text, "projection_x_coordinate projection_y_coordinate "
                              "projection_x_angular_coordinate projection_y_angular_coordinate"))
        return "projected";
    if (cs_word_in_list(text, "grid_latitude grid_longitude"))
        return "rotated";
    cs_axis_kind kind = kind_by_name(file->variables[variable].name);
    if ((kind != CS_AXIS_LAT && kind != CS_AXIS_LON) || cs_word_in_list(text, "latitude longitude"))
        return NULL;
    if (strcasestr(cs_header_text(file, variable, "long_name", text), "rotated"))
        return "rotated";
    return cs_word_in_list(cs_header_text(file, variable, "units", text), "m km meter meters metre metres")
               ? "projected"
               : NULL;
}

cs_axis_kind cs_cf_kind_of_coordinate(const cs_header *file, int variable) {
    char units[CS_ATTRIBUTE_SIZE], standard_name[CS_ATTRIBUTE_SIZE], letter[CS_ATTRIBUTE_SIZE];
    cs_header_text(file, variable, "units", units);
    cs_header_text(file, variable, "standard_name", standard_name);
    cs_header_text(file, variable, "axis", letter);
    if (disguise_of(file, variable))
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
    if (cs_header_text(file, variable, "positive", units)[0])
        return CS_AXIS_LEVEL;
    return kind_by_name(file->variables[variable].name);
}

// Its own coordinate variable decides; else one like lat(y); else its name, unless the grid is curvilinear.
static void classify_axis(const cs_header *file, cs_dimension *axis) {
    cs_axis_kind found = CS_AXIS_OTHER;
    bool irregular = false;
    for (int id = 0; id < file->variable_count; id++) {
        const cs_variable *variable = &file->variables[id];
        if (variable->rank == 1 && variable->axes[0] == axis && strcmp(variable->name, axis->name) == 0) {
            axis->coordinate = id;
            axis->kind = cs_cf_kind_of_coordinate(file, id);
            if (axis->kind != CS_AXIS_OTHER || disguise_of(file, id))
                return;
        }
    }
    for (int id = 0; id < file->variable_count; id++) {
        const cs_variable *variable = &file->variables[id];
        if (variable->rank < 1 || variable->rank > 2 ||
            (variable->axes[0] != axis && variable->axes[variable->rank - 1] != axis))
            continue;
        cs_axis_kind kind = cs_cf_kind_of_coordinate(file, id);
        bool horizontal = kind == CS_AXIS_LAT || kind == CS_AXIS_LON;
        irregular |= horizontal && (variable->rank == 2 || (found != CS_AXIS_OTHER && found != kind));
        if (variable->rank == 1 && (horizontal || (kind == CS_AXIS_TIME && found == CS_AXIS_OTHER))) {
            found = kind;
            axis->coordinate = id;
        }
    }
    axis->kind = irregular ? CS_AXIS_OTHER : found != CS_AXIS_OTHER ? found : kind_by_name(axis->name);
}

// The same for the grid that a field's grid_mapping names. Regridding tools leave stale ones behind, so
// latitudes that say what they are prevail.
static const char *disguise_by_mapping(const cs_header *file, int field, int lat) {
    char mapping[CS_ATTRIBUTE_SIZE], text[CS_ATTRIBUTE_SIZE];
    cs_header_text(file, field, "grid_mapping", mapping);
    mapping[strcspn(mapping, ":")] = '\0';
    if (!mapping[0] ||
        (lat >= 0 && strcmp(cs_header_text(file, lat, "standard_name", text), "latitude") == 0))
        return NULL;
    const int id = cs_header_find(file, mapping, field);
    if (id < 0)
        return NULL;
    if (strcasestr(cs_header_text(file, id, "grid_mapping_name", text), "rotated"))
        return "rotated";
    return text[0] && strcmp(text, "latitude_longitude") != 0 &&
                   !(lat >= 0 && strcasestr(cs_header_text(file, lat, "units", text), "deg"))
               ? "projected"
               : NULL;
}

// Returns what its grid is if it only seems to be one of latitude and longitude.
static const char *find_grid_axes(cs_header *file, int id) {
    cs_variable *variable = &file->variables[id];
    int lat = -1, lon = -1;
    for (int axis = 0; axis < variable->rank; axis++) {
        lat = variable->axes[axis]->kind == CS_AXIS_LAT ? axis : lat;
        lon = variable->axes[axis]->kind == CS_AXIS_LON ? axis : lon;
    }
    if (lat < 0 || lon < 0 || variable->holds != CS_NUMBERS)
        return NULL;
    const char *disguise = disguise_by_mapping(file, id, variable->axes[lat]->coordinate);
    if (!disguise) {
        variable->lat_axis = lat;
        variable->lon_axis = lon;
    }
    return disguise;
}

bool cs_cf_classify_axes(cs_header *file, const char **disguise) {
    for (int i = 0; i < file->axis_count; i++)
        classify_axis(file, file->axes[i]);
    bool found = false;
    *disguise = NULL;
    for (int id = 0; id < file->variable_count; id++) {
        const char *own = file->variables[id].rank == 1 ? disguise_of(file, id) : find_grid_axes(file, id);
        *disguise = own ? own : *disguise;
        found |= file->variables[id].lat_axis >= 0;
    }
    return found;
}

bool cs_cf_same_axis(const cs_header *file, const cs_dimension *a, const cs_dimension *b) {
    if (a == b || !a || !b || a->length != b->length || a->coordinate < 0 || b->coordinate < 0 ||
        strcmp(a->name, b->name) != 0)
        return a == b;
    char units[2][CS_ATTRIBUTE_SIZE];
    double *first = cs_header_values(file, a->coordinate, a->length, false),
           *second = cs_header_values(file, b->coordinate, b->length, false);
    bool same = first && second &&
                strcmp(cs_header_text(file, a->coordinate, "units", units[0]),
                       cs_header_text(file, b->coordinate, "units", units[1])) == 0;
    for (int64_t i = 0; same && i < a->length; i++)
        same = first[i] == second[i];
    free(first);
    free(second);
    return same;
}
