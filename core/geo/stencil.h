// Bilinear interpolation at one point, for host code and GPU kernels.
#ifndef CS_CORE_GEO_STENCIL_H
#define CS_CORE_GEO_STENCIL_H

#include "core/base/numeric.h"

#include <math.h>
#include <stdint.h>

// Where a point lies between two points of another axis.
typedef struct {
    int low, high; // -1 outside
    double weight; // of `high`
} cs_stencil;

CS_INLINE int64_t cs_nearest_point(cs_stencil row, cs_stencil column, int width) {
    return (int64_t)(row.weight > 0.5 ? row.high : row.low) * width +
           (column.weight > 0.5 ? column.high : column.low);
}

// NaN neighbours are left out of the mean, and the result is NaN only where the nearest one is.
CS_INLINE float cs_interpolate(const float *values, int width, cs_stencil row, cs_stencil column) {
    const float *south = values + (int64_t)row.low * width, *north = values + (int64_t)row.high * width;
    const float corners[4] = {south[column.low], south[column.high], north[column.low], north[column.high]};
    const double weights[4] = {(1 - row.weight) * (1 - column.weight), (1 - row.weight) * column.weight,
                               row.weight * (1 - column.weight), row.weight * column.weight};
    double sum =
        weights[0] * corners[0] + weights[1] * corners[1] + weights[2] * corners[2] + weights[3] * corners[3];
    if (!isnan(sum))
        return (float)sum;
    if (isnan(values[cs_nearest_point(row, column, width)]))
        return NAN;
    double known = sum = 0;
    for (int corner = 0; corner < 4; corner++)
        if (!isnan(corners[corner])) {
            sum += weights[corner] * corners[corner];
            known += weights[corner];
        }
    return (float)(sum / known);
}

#endif
