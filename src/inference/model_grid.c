#include "src/inference/model_grid.h"

#include "core/base/memory.h"

#include <math.h>
#include <stdlib.h>

// Spacings that differ by less than this share are the same to a network.
static const double SAME_SPACING = 0.05;

static bool differs(double spacing, double wanted) {
    return spacing > 0 && wanted > 0 && fabs(spacing / wanted - 1) > SAME_SPACING;
}

// Even points over the range of `points`, about `wanted` apart; NULL if there would be too many.
static double *respace(const double *points, int *count, bool wraps, double wanted) {
    double span = wraps ? 360 : points[*count - 1] - points[0];
    double gaps = wanted > 0 && span > 0 ? fmax(round(span / wanted), 1) : *count - !wraps;
    if (gaps >= CS_MAX_GRID_SIDE)
        return NULL;
    *count = (int)gaps + !wraps;
    double *even = cs_alloc(*count, sizeof *even);
    for (int i = 0; i < *count; i++)
        even[i] = points[0] + span * i / fmax(gaps, 1);
    return even;
}

bool cs_model_grid(const cs_grid *own, const cs_data_profile *model, cs_grid *grid, cs_error *error) {
    *grid = (cs_grid){0};
    if (!differs(cs_grid_lat_spacing(own), model->lat_spacing) &&
        !differs(cs_grid_lon_spacing(own), model->lon_spacing))
        return true;
    int height = own->height, width = own->width;
    double *lat = respace(own->lat, &height, false, model->lat_spacing);
    double *lon = respace(own->lon, &width, own->wraps, model->lon_spacing);
    bool ok = lat && lon && (double)height * width <= CS_MAX_GRID_POINTS
                  ? cs_grid_from_coordinates(grid, lat, height, lon, width, error)
                  : cs_fail(error,
                            "at the model's spacing, %g x %g degrees, its grid would be too large; cut "
                            "out a region, or give --no-regrid",
                            model->lat_spacing, model->lon_spacing);
    // A region that nearly closes the circle must not close it by rounding.
    if (ok && grid->wraps != own->wraps)
        cs_grid_free(grid);
    free(lat);
    free(lon);
    return ok;
}
