#include "src/events/climatology.h"

#include "core/base/memory.h"
#include "io/file/hdf5.h"
#include "io/file/netcdf_path.h"
#include "io/output/classes.h"
#include "io/output/mask_file.h"

#include <errno.h>
#include <netcdf.h>
#include <stdlib.h>

bool cs_climatology_has(const cs_climatology *self, cs_climate_map map, cs_season season) {
    return self->census->steps[season] > 0 &&
           (map == CS_FREQUENCY ||
            (map == CS_RAIN_SHARE ? cs_fields_have(self->catalogue->fields, CS_RAIN_FIELD)
                                  : self->earlier && self->earlier->steps[season] > 0));
}

void cs_climatology_map(const cs_climatology *self, cs_climate_map map, int class_id, cs_season season,
                        float *plane) {
    if (map == CS_RAIN_SHARE)
        cs_point_sums_rain_share(self->sums, class_id, season, plane);
    else
        cs_point_sums_frequency(self->sums, class_id, season, self->census->steps[season], plane);
    const float *before = map == CS_FREQUENCY_CHANGE ? self->earlier->frequency[class_id][season] : NULL;
    for (size_t i = 0; before && i < self->sums->pixels; i++)
        plane[i] -= before[i];
}

typedef struct {
    const cs_climatology *climatology;
    cs_netcdf_output out;
    int classes, seasons; // dimensions
} writer;

static const char *season_name(int season) {
    return cs_season_name(season);
}

static const char *basin_code(int basin) {
    return cs_basin_code(basin);
}

// Real numbers have NaN as their fill.
static int define(writer *self, const char *name, nc_type type, int rank, const int *dimensions,
                  const char *title, const char *units) {
    int variable = -1;
    cs_netcdf_note(&self->out, nc_def_var(self->out.id, name, type, rank, dimensions, &variable));
    if (type != NC_INT)
        cs_netcdf_note(&self->out,
                       nc_put_att_double(self->out.id, variable, "_FillValue", type, 1, &(double){NAN}));
    cs_netcdf_put_texts(&self->out, variable, (cs_attribute[]){{"long_name", title}, {"units", units}, {0}});
    return variable;
}

static int put_axis(writer *self, const char *name, const cs_attribute *attributes, int count,
                    const double *values) {
    int dimension = -1;
    const int variable = cs_netcdf_define_axis(&self->out, name, count, NC_DOUBLE, attributes, &dimension);
    cs_netcdf_note(&self->out, nc_put_var_double(self->out.id, variable, values));
    return dimension;
}

static void put_maps(writer *self) {
    static const char *const NAMES[CS_CLIMATE_MAPS][2] = {
        {"frequency", "share of the time steps inside an event"},
        {"rain_share", "share of the precipitation that falls inside events"},
        {"frequency_change", "frequency minus that of the run compared"}};
    const cs_climatology *climatology = self->climatology;
    const cs_grid *grid = climatology->catalogue->grid;
    int dimensions[] = {self->classes, self->seasons,
                        put_axis(self, "lat", cs_latitude_attributes, grid->height, grid->file_lat), 0};
    dimensions[3] = put_axis(self, "lon", cs_longitude_attributes, grid->file_width, grid->file_lon);
    const size_t shape[] = {1, 1, grid->height, grid->file_width};
    float *plane = cs_alloc(2 * shape[2] * shape[3], sizeof *plane), *stored = plane + shape[2] * shape[3];
    for (cs_climate_map map = 0; map < CS_CLIMATE_MAPS; map++) {
        if (!cs_climatology_has(climatology, map, CS_WHOLE_SERIES))
            continue;
        const int variable = define(self, NAMES[map][0], NC_FLOAT, 4, dimensions, NAMES[map][1], "1");
        cs_netcdf_note(
            &self->out,
            nc_def_var_chunking(self->out.id, variable, NC_CHUNKED,
                                (size_t[]){1, 1, cs_mask_chunk_rows(grid, CS_MASK_PROBABILITIES), shape[3]}));
        cs_netcdf_note(&self->out, nc_def_var_deflate(self->out.id, variable, false, true, 1));
        for (int class_id = 1; class_id < climatology->census->classes; class_id++) {
            for (cs_season season = 0; season < CS_SEASONS; season++) {
                if (!cs_climatology_has(climatology, map, season))
                    continue;
                cs_climatology_map(climatology, map, class_id, season, plane);
                cs_grid_to_file_order(grid, plane, sizeof *plane, stored);
                cs_netcdf_note(&self->out,
                               nc_put_vara_float(self->out.id, variable,
                                                 (size_t[]){class_id - 1, season, 0, 0}, shape, stored));
            }
        }
    }
    free(plane);
}

static void put_genesis(writer *self) {
    const cs_census *census = self->climatology->census;
    double lat[CS_BOX_ROWS], lon[CS_BOX_COLUMNS];
    for (int row = 0; row < CS_BOX_ROWS; row++)
        lat[row] = (row + 0.5) * CS_BOX_DEGREES - 90;
    for (int column = 0; column < CS_BOX_COLUMNS; column++)
        lon[column] = (column + 0.5) * CS_BOX_DEGREES;
    const cs_grid boxes = {CS_BOX_ROWS, CS_BOX_COLUMNS, lat, lon, .wraps = true};
    int dimensions[] = {self->classes, self->seasons,
                        put_axis(self, "box_lat", cs_latitude_attributes, CS_BOX_ROWS, lat), 0};
    dimensions[3] = put_axis(self, "box_lon", cs_longitude_attributes, CS_BOX_COLUMNS, lon);
    const int counts =
        define(self, "genesis_count", NC_INT, 4, dimensions, "events that began in each box", "1");
    const int density = define(self, "genesis_density", NC_FLOAT, 4, dimensions,
                               "events that begin in a million km2 in this season of one year", "1e-6 km-2");
    for (int i = 0; i < 2; i++)
        cs_netcdf_note(&self->out, nc_def_var_deflate(self->out.id, i ? density : counts, false, true, 1));
    float *values =
              cs_alloc((size_t)census->classes * CS_SEASONS * CS_BOX_ROWS * CS_BOX_COLUMNS, sizeof *values),
          *value = values;
    for (int class_id = 1; class_id < census->classes; class_id++) {
        for (int i = 0; i < CS_SEASONS * CS_BOX_ROWS; i++) {
            const int season = i / CS_BOX_ROWS, row = i % CS_BOX_ROWS;
            const double exposure = cs_cell_area_km2(&boxes, row) / 1e6 * census->years_covered[season];
            for (int column = 0; column < CS_BOX_COLUMNS; column++)
                *value++ =
                    exposure > 0 ? (float)(census->by_box[class_id][season][row][column] / exposure) : NAN;
        }
    }
    cs_netcdf_note(&self->out, nc_put_var(self->out.id, counts, census->by_box + 1));
    cs_netcdf_note(&self->out, nc_put_var_float(self->out.id, density, values));
    free(values);
}

static void put_years(writer *self) {
    const cs_census *census = self->climatology->census;
    int dimensions[] = {self->classes, cs_netcdf_define_kinds(&self->out, "basin", 0, CS_BASINS, basin_code),
                        0};
    const int years = cs_netcdf_define_axis(
        &self->out, "year", census->year_count, NC_INT,
        census->dated ? (cs_attribute[]){{"long_name", "calendar year"}, {"units", "1"}, {0}} : NULL,
        &dimensions[2]);
    const int coverage = define(self, "year_coverage", NC_DOUBLE, 1, &dimensions[2],
                                "share of the year that the series covers", "1");
    const int counts =
        define(self, "count", NC_INT, 3, dimensions, "events that began in each basin and year", "1");
    double values[CS_MAX_CLASSES * CS_BASINS];
    for (size_t i = 0; i < (size_t)census->year_count; i++) {
        const cs_census_year *year = &census->years[i];
        for (int entry = 0; entry < (census->classes - 1) * CS_BASINS; entry++)
            values[entry] = year->totals[1 + entry / CS_BASINS][entry % CS_BASINS].count;
        cs_netcdf_note(&self->out, nc_put_vara_double(self->out.id, counts, (size_t[]){0, 0, i},
                                                      (size_t[]){census->classes - 1, CS_BASINS, 1}, values));
        cs_netcdf_note(&self->out, nc_put_var1_double(self->out.id, coverage, &i, &year->coverage));
        if (census->dated)
            cs_netcdf_note(&self->out, nc_put_var1_int(self->out.id, years, &i, &year->year));
    }
}

static void put_all(writer *self) {
    const cs_catalogue *catalogue = self->climatology->catalogue;
    const cs_census *census = self->climatology->census;
    const cs_timeline *timeline = catalogue->timeline;
    char *input = cs_list_text(&catalogue->settings->datadir),
         *method = cs_events_method(catalogue->settings);
    char first[CS_TIME_TEXT], last[CS_TIME_TEXT];
    cs_netcdf_put_identity(&self->out, CS_CLIMATOLOGY_FORMAT, CS_CLIMATOLOGY_VERSION);
    cs_netcdf_put_texts(
        &self->out, NC_GLOBAL,
        (cs_attribute[]){
            {"title", "Climatology of tracked events"},
            {"input", input},
            {"method", method},
            {"input_calendar", cs_calendar_name(timeline->calendar)},
            {census->dated ? "time_coverage_start" : NULL,
             cs_time_text(cs_timeline_time(timeline, 0), first)},
            {"time_coverage_end", cs_time_text(cs_timeline_time(timeline, timeline->steps.count - 1), last)},
            {0}});
    self->classes = cs_netcdf_define_kinds(&self->out, "class", 1, census->classes - 1, cs_class_meaning);
    self->seasons = cs_netcdf_define_kinds(&self->out, "season", 0, CS_SEASONS, season_name);
    const int steps = define(self, "steps", NC_INT, 1, &self->seasons, "time steps in each season", "1");
    for (size_t season = 0; season < CS_SEASONS; season++)
        cs_netcdf_note(&self->out,
                       nc_put_var1_int(self->out.id, steps, &season, &(int){(int)census->steps[season]}));
    put_maps(self);
    put_genesis(self);
    put_years(self);
    free(method);
    free(input);
}

bool cs_climatology_write(const cs_climatology *climatology, const cs_replacement *file, cs_error *error) {
    writer self = {.climatology = climatology};
    cs_hdf5_lock();
    errno = 0;
    cs_netcdf_note(&self.out, cs_netcdf_create(file->temporary, &self.out.id));
    if (!cs_netcdf_has_failed(&self.out)) {
        put_all(&self);
        cs_netcdf_note(&self.out, nc_close(self.out.id));
    }
    cs_hdf5_unlock();
    return cs_netcdf_check(&self.out, file->path, error);
}
