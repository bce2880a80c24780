// Moving planes between grids. Both are in the network's order; longitude is periodic where `from` wraps.
#ifndef CS_CORE_GEO_REGRID_H
#define CS_CORE_GEO_REGRID_H

#include "core/geo/grid.h"
#include "core/geo/stencil.h"

// Where each row, and each column, of `to` lies among those of `from`. The caller frees both.
cs_stencil *cs_regrid_rows(const cs_grid *from, const cs_grid *to);
cs_stencil *cs_regrid_columns(const cs_grid *from, const cs_grid *to);

// Points within one step of the edge of `from` take the edge's values; those further out get `outside`.
// NaN neighbours are left out of the mean, and the result is NaN only where the nearest one is.
void cs_regrid_bilinear(const cs_grid *from, const float *values, const cs_grid *to, float outside,
                        float *result);
void cs_regrid_nearest(const cs_grid *from, const uint8_t *values, const cs_grid *to, uint8_t outside,
                       uint8_t *result);

#endif
