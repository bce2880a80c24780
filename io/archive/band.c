#include "io/archive/band.h"

#include "core/geo/regrid.h"
#include "core/net/objective.h"
#include "io/layout/mesh_reading.h"

#include <stdlib.h>
#include <string.h>

bool cs_band_fits(const cs_sample_band *band, const cs_source *source) {
    return band->grid == &source->grid || cs_grid_equal(band->grid, &source->grid);
}

// It borrows the coordinates.
static cs_grid rows_of(const cs_sample_band *band) {
    cs_grid rows = *band->grid;
    rows.lat += band->first_row;
    rows.height = band->rows;
    return rows;
}

static size_t pixels_of(const cs_source *source) {
    return (size_t)source->grid.height * source->grid.width;
}

static bool read_regridded(const cs_sample_band *band, const cs_source *source, int step,
                           const cs_wanted_field *wanted, int count, cs_request *request, cs_error *error) {
    const double bytes = (double)count * (double)pixels_of(source) * sizeof(float);
    if (bytes > 1e8 && !cs_memory_fits(bytes, 1, source->store.path, "use fewer ranks a node", error))
        return false;
    float *planes = cs_alloc_buffer((size_t)bytes);
    cs_wanted_field whole[CS_MAX_CHANNELS];
    for (int k = 0; k < count; k++) {
        whole[k] = wanted[k];
        whole[k].values = planes + k * pixels_of(source);
    }
    const bool ok = cs_source_read_some(source, step, whole, count, 0, request, error);
    const cs_grid rows = rows_of(band);
    for (int k = 0; ok && k < count; k++)
        cs_regrid_bilinear(&source->grid, whole[k].values, &rows, NAN, wanted[k].values);
    free(planes);
    return ok;
}

bool cs_band_read_fields(cs_sample_band *band, const cs_source *source, int step,
                         const cs_wanted_field *wanted, int count, int64_t *missing, cs_error *error) {
    const bool fits = cs_band_fits(band, source);
    cs_request request = {fits ? band->first_row : 0, fits ? band->rows : 0,
                          .allow_absurd = band->allow_absurd};
    const bool ok = fits ? cs_source_read_some(source, step, wanted, count, 0, &request, error)
                         : read_regridded(band, source, step, wanted, count, &request, error);
    band->bytes += request.bytes;
    if (fits)
        band->uncovered = CS_MAX(band->uncovered, request.uncovered / count);
    if (missing)
        *missing += request.missing;
    return ok;
}

bool cs_band_read_labels(cs_sample_band *band, const cs_source *source, int step, int set, int classes,
                         uint8_t *labels, cs_error *error) {
    const bool fits = cs_band_fits(band, source);
    cs_request request = {fits ? band->first_row : 0, fits ? band->rows : 0,
                          .labels = fits ? labels : cs_resize(NULL, pixels_of(source), 1), .label_set = set};
    const bool ok = cs_source_read_some(source, step, NULL, 0, classes, &request, error);
    band->bytes += request.bytes;
    if (fits)
        return ok;
    const cs_grid rows = rows_of(band);
    if (ok)
        cs_regrid_nearest(&source->grid, request.labels, &rows, CS_UNLABELLED, labels);
    free(request.labels);
    return ok;
}

bool cs_band_read_directions(const cs_sample_band *band, const cs_source *source, int step, float *east,
                             float *north, cs_error *error) {
    cs_mesh *mesh = cs_source_mesh_at(source, step, error);
    if (!mesh)
        return false;
    const bool fits = cs_band_fits(band, source);
    const size_t count = fits ? (size_t)cs_band_pixels(band) : pixels_of(source);
    const cs_direction *directions =
        cs_mesh_directions(mesh) + (fits ? (int64_t)band->first_row * band->grid->width : 0);
    float *whole = fits ? NULL : cs_resize(NULL, count, sizeof *whole);
    const cs_grid rows = rows_of(band);
    for (int part = 0; part < 2; part++) {
        float *wanted = part ? north : east, *values = fits ? wanted : whole;
        for (size_t i = 0; i < count; i++)
            values[i] = part ? directions[i].north : directions[i].east;
        if (!fits)
            cs_regrid_bilinear(&source->grid, whole, &rows, NAN, wanted);
    }
    free(whole);
    cs_mesh_release(mesh);
    return true;
}
