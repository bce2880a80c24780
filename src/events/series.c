#include "src/events/series.h"

#include "io/sample/matching.h"

bool cs_gridded_series_check(cs_gridded_series *series, int64_t sample, cs_error *error) {
    const int file = series->dataset->samples[sample].file;
    if (file != series->checked_file && !series->regridded) {
        const cs_grid *wanted = &series->masks->grid;
        cs_grid grid = {0};
        bool ok = cs_dataset_read_grid(series->dataset, file, &grid, error);
        if (ok && !cs_grids_line_up(&grid, wanted))
            ok = cs_fail(error,
                         "%s/%s (%d x %d) is not on the grid of %s (%d x %d); bring all files to one grid "
                         "with climseg-data import",
                         series->dataset->folder, series->dataset->files[file].name, grid.height, grid.width,
                         series->masks->files[0].name, wanted->height, wanted->width);
        cs_grid_free(&grid);
        if (!ok)
            return false;
        series->checked_file = file;
    }
    return true;
}

bool cs_gridded_series_read(cs_gridded_series *series, int64_t sample, cs_request request, cs_error *error) {
    return cs_gridded_series_check(series, sample, error) &&
           cs_dataset_read(series->dataset, sample, &request, error);
}
