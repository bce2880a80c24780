#include "core/geo/regrid.h"

#include "core/base/memory.h"

#include <math.h>
#include <stdlib.h>

// Where a point lies between two points of another axis.
typedef struct {
    int low, high; // -1 outside
    double weight; // of `high`
} stencil;

static stencil locate(const double *axis, int count, double step, double point) {
    double reach = step * 1.001 + 1e-9;
    if (point < axis[0] - reach || point > axis[count - 1] + reach)
        return (stencil){-1, -1, 0};
    int low = 0, high = count - 1;
    while (high - low > 1) {
        int middle = (low + high) / 2;
        *(axis[middle] <= point ? &low : &high) = middle;
    }
    double weight = high > low ? (point - axis[low]) / (axis[high] - axis[low]) : 0;
    return (stencil){low, high, fmin(fmax(weight, 0), 1)};
}

static stencil locate_row(const cs_grid *from, double lat) {
    return locate(from->lat, from->height, cs_grid_lat_spacing(from), lat);
}

static stencil locate_column(const cs_grid *from, double lon) {
    double west = from->lon[0], east = from->lon[from->width - 1];
    double seam = from->wraps ? west : (west + east) / 2 - 180;
    lon -= 360 * floor((lon - seam) / 360);
    if (from->wraps && lon > east)
        return (stencil){from->width - 1, 0, (lon - east) / (west + 360 - east)};
    return locate(from->lon, from->width, cs_grid_lon_spacing(from), lon);
}

static stencil *locate_columns(const cs_grid *from, const cs_grid *to) {
    stencil *columns = cs_alloc((size_t)to->width, sizeof *columns);
    for (int j = 0; j < to->width; j++)
        columns[j] = locate_column(from, to->lon[j]);
    return columns;
}

static int64_t nearest(stencil row, stencil column, int width) {
    return (int64_t)(row.weight > 0.5 ? row.high : row.low) * width +
           (column.weight > 0.5 ? column.high : column.low);
}

static float interpolate(const float *values, int width, stencil row, stencil column) {
    if (isnan(values[nearest(row, column, width)]))
        return NAN;
    double sum = 0, weights = 0;
    for (int corner = 0; corner < 4; corner++) {
        bool north = corner / 2, east = corner % 2;
        float value =
            values[(int64_t)(north ? row.high : row.low) * width + (east ? column.high : column.low)];
        double weight = (north ? row.weight : 1 - row.weight) * (east ? column.weight : 1 - column.weight);
        if (!isnan(value)) {
            sum += weight * value;
            weights += weight;
        }
    }
    return (float)(sum / weights);
}

void cs_regrid_bilinear(const cs_grid *from, const float *values, const cs_grid *to, float outside,
                        float *result) {
    stencil *columns = locate_columns(from, to);
    for (int i = 0; i < to->height; i++) {
        stencil row = locate_row(from, to->lat[i]);
        for (int j = 0; j < to->width; j++)
            *result++ = row.low < 0 || columns[j].low < 0 ? outside
                                                          : interpolate(values, from->width, row, columns[j]);
    }
    free(columns);
}

void cs_regrid_nearest(const cs_grid *from, const uint8_t *values, const cs_grid *to, uint8_t outside,
                       uint8_t *result) {
    stencil *columns = locate_columns(from, to);
    for (int i = 0; i < to->height; i++) {
        stencil row = locate_row(from, to->lat[i]);
        for (int j = 0; j < to->width; j++)
            *result++ =
                row.low < 0 || columns[j].low < 0 ? outside : values[nearest(row, columns[j], from->width)];
    }
    free(columns);
}
