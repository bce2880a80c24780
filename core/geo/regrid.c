#include "core/geo/regrid.h"

#include "core/base/memory.h"

#include <math.h>
#include <stdlib.h>

static cs_stencil locate(const double *axis, int count, double step, double point) {
    double reach = step * 1.001 + 1e-9;
    if (point < axis[0] - reach || point > axis[count - 1] + reach)
        return (cs_stencil){-1, -1, 0};
    int low = 0, high = count - 1;
    while (high - low > 1) {
        int middle = (low + high) / 2;
        *(axis[middle] <= point ? &low : &high) = middle;
    }
    double weight = high > low ? (point - axis[low]) / (axis[high] - axis[low]) : 0;
    return (cs_stencil){low, high, fmin(fmax(weight, 0), 1)};
}

static cs_stencil locate_row(const cs_grid *from, double lat) {
    return locate(from->lat, from->height, cs_grid_lat_spacing(from), lat);
}

static cs_stencil locate_column(const cs_grid *from, double lon) {
    double west = from->lon[0], east = from->lon[from->width - 1];
    double seam = from->wraps ? west : (west + east) / 2 - 180;
    lon -= 360 * floor((lon - seam) / 360);
    if (from->wraps && lon > east)
        return (cs_stencil){from->width - 1, 0, (lon - east) / (west + 360 - east)};
    return locate(from->lon, from->width, cs_grid_lon_spacing(from), lon);
}

cs_stencil *cs_regrid_columns(const cs_grid *from, const cs_grid *to) {
    cs_stencil *columns = cs_alloc((size_t)to->width, sizeof *columns);
    for (int j = 0; j < to->width; j++)
        columns[j] = locate_column(from, to->lon[j]);
    return columns;
}

cs_stencil *cs_regrid_rows(const cs_grid *from, const cs_grid *to) {
    cs_stencil *rows = cs_alloc((size_t)to->height, sizeof *rows);
    for (int i = 0; i < to->height; i++)
        rows[i] = locate_row(from, to->lat[i]);
    return rows;
}

void cs_regrid_bilinear(const cs_grid *from, const float *values, const cs_grid *to, float outside,
                        float *result) {
    cs_stencil *columns = cs_regrid_columns(from, to);
    for (int i = 0; i < to->height; i++) {
        cs_stencil row = locate_row(from, to->lat[i]);
        for (int j = 0; j < to->width; j++)
            *result++ = row.low < 0 || columns[j].low < 0
                            ? outside
                            : cs_interpolate(values, from->width, row, columns[j]);
    }
    free(columns);
}

void cs_regrid_nearest(const cs_grid *from, const uint8_t *values, const cs_grid *to, uint8_t outside,
                       uint8_t *result) {
    cs_stencil *columns = cs_regrid_columns(from, to);
    for (int i = 0; i < to->height; i++) {
        cs_stencil row = locate_row(from, to->lat[i]);
        for (int j = 0; j < to->width; j++)
            *result++ = row.low < 0 || columns[j].low < 0
                            ? outside
                            : values[cs_nearest_point(row, columns[j], from->width)];
    }
    free(columns);
}
