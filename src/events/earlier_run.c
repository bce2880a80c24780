#include "src/events/earlier_run.h"

#include "core/base/memory.h"
#include "core/geo/regrid.h"
#include "io/file/hdf5.h"
#include "io/file/netcdf_path.h"
#include "io/output/mask_origin.h"

#include <netcdf.h>
#include <stdlib.h>

enum { MOST_YEARS = 100000 };

// 0 if it is absent or longer than `most`.
static size_t length_of(int file, const char *name, size_t most) {
    int dimension;
    size_t length;
    return nc_inq_dimid(file, name, &dimension) == NC_NOERR &&
                   nc_inq_dimlen(file, dimension, &length) == NC_NOERR && length <= most
               ? length
               : 0;
}

// Fails unless the variable has this rank and holds this block.
static bool read_block(int file, const char *name, int rank, const size_t *start, const size_t *shape,
                       double *values) {
    int variable, own_rank;
    return nc_inq_varid(file, name, &variable) == NC_NOERR &&
           nc_inq_varndims(file, variable, &own_rank) == NC_NOERR && own_rank == rank &&
           nc_get_vara_double(file, variable, start, shape, values) == NC_NOERR;
}

static bool read_list(int file, const char *name, size_t count, double *values) {
    return read_block(file, name, 1, &(size_t){0}, &count, values);
}

static bool read_years(cs_earlier_run *run, int file, size_t classes) {
    run->year_count = (int)length_of(file, "year", MOST_YEARS);
    run->years = cs_alloc(run->year_count, sizeof *run->years);
    double counts[CS_MAX_CLASSES * CS_BASINS];
    for (size_t i = 0; i < (size_t)run->year_count; i++) {
        if (!read_block(file, "year_coverage", 1, &i, &(size_t){1}, &run->years[i].coverage) ||
            !read_block(file, "count", 3, (size_t[]){0, 0, i}, (size_t[]){classes, CS_BASINS, 1}, counts))
            return false;
        for (size_t entry = 0; entry < classes * CS_BASINS; entry++)
            run->years[i].totals[1 + entry / CS_BASINS][entry % CS_BASINS].count = counts[entry];
    }
    return run->year_count > 0;
}

static bool read_grid(int file, cs_grid *grid) {
    const size_t height = length_of(file, "lat", CS_MAX_GRID_SIDE),
                 width = length_of(file, "lon", CS_MAX_GRID_SIDE);
    double *lat = cs_alloc(height + width, sizeof *lat), *lon = lat + height;
    const bool ok = height > 1 && width > 1 && height * width <= CS_MAX_GRID_POINTS &&
                    read_list(file, "lat", height, lat) && read_list(file, "lon", width, lon) &&
                    cs_grid_from_coordinates(grid, lat, (int)height, lon, (int)width, &(cs_error){0});
    free(lat);
    return ok;
}

// On the grid `to`. The caller frees it; NULL on failure.
static float *read_map(int file, size_t class_id, size_t season, const cs_grid *own, const cs_grid *to) {
    float *values = cs_alloc((size_t)own->height * own->width, sizeof *values);
    double *stored = cs_alloc((size_t)own->height * own->file_width, sizeof *stored);
    const bool ok = read_block(file, "frequency", 4, (size_t[]){class_id - 1, season, 0, 0},
                               (size_t[]){1, 1, own->height, own->file_width}, stored);
    for (size_t i = 0; i < (size_t)own->height * own->file_width; i++)
        values[(size_t)own->row_of[i / own->file_width] * own->width + own->column_of[i % own->file_width]] =
            (float)stored[i];
    free(stored);
    if (ok && cs_grid_equal(own, to))
        return values;
    float *moved = ok ? cs_alloc((size_t)to->height * to->width, sizeof *moved) : NULL;
    if (ok)
        cs_regrid_bilinear(own, values, to, NAN, moved);
    free(values);
    return moved;
}

static bool read_contents(cs_earlier_run *run, int file, const cs_grid *grid) {
    const size_t classes = length_of(file, "class", CS_MAX_CLASSES - 1);
    double steps[CS_SEASONS];
    cs_grid own = {0};
    bool ok = classes && read_list(file, "steps", CS_SEASONS, steps) && read_years(run, file, classes) &&
              read_grid(file, &own);
    for (int season = 0; ok && season < CS_SEASONS; season++) {
        run->steps[season] = (int)fmin(fmax(steps[season], 0), CS_MAX_SAMPLES);
        for (size_t class_id = 1; ok && run->steps[season] && class_id <= classes; class_id++)
            ok = (run->frequency[class_id][season] = read_map(file, class_id, season, &own, grid)) != NULL;
    }
    cs_grid_free(&own);
    return ok;
}

bool cs_earlier_run_read(cs_earlier_run *run, const char *folder, const cs_grid *grid, cs_error *error) {
    char *path = cs_path_join(folder, CS_CLIMATOLOGY_NAME);
    cs_mask_origin origin = cs_mask_origin_read(path);
    const char *method = cs_mask_origin_get(&origin, "method");
    *run = (cs_earlier_run){.method = cs_copy_text(method ? method : "")};
    int file;
    cs_hdf5_lock();
    bool ok = cs_mask_origin_has(&origin, (cs_attribute[]){{"format", CS_CLIMATOLOGY_FORMAT}, {0}}) &&
              cs_netcdf_open(path, &file) == NC_NOERR;
    if (ok) {
        ok = read_contents(run, file, grid);
        nc_close(file);
    }
    cs_hdf5_unlock();
    if (!ok)
        cs_error_set(error, CS_EXIT_FAILED,
                     "--compare: %s is absent or not whole; run climseg-events on the other masks, and name "
                     "its --output",
                     path);
    cs_mask_origin_free(&origin);
    free(path);
    return ok;
}

void cs_earlier_run_free(cs_earlier_run *run) {
    for (int i = 0; i < CS_MAX_CLASSES * CS_SEASONS; i++)
        free(run->frequency[i / CS_SEASONS][i % CS_SEASONS]);
    free(run->years);
    free(run->method);
}
