// The Laplacian of TempestExtremes (Ullrich et al. 2021, Geosci. Model Dev. 14, 5023): from the grid points
// nearest to 8 places around each point, 10 degrees away.
#ifndef CS_DATA_TOOLS_LAPLACIAN_H
#define CS_DATA_TOOLS_LAPLACIAN_H

#include "core/geo/grid.h"

enum { CS_LAPLACIAN_PLACES = 8 };

// Longitudes are even, so all points of a row have the same neighbours.
typedef struct {
    struct cs_neighbour {
        int row, shift; // `row` is -1 beyond the grid
        float weight;   // 1 / d^2, with d in radians
    } neighbours[CS_LAPLACIAN_PLACES];
} cs_laplacian_row;

// One for each row. The caller frees them.
cs_laplacian_row *cs_laplacian_plan(const cs_grid *grid);

// Fills `result` (width), in the field's units per square radian. Places that are missing or beyond the grid
// are left out of the mean.
void cs_laplacian_of_row(const cs_grid *grid, const cs_laplacian_row *plan, const float *field, int row,
                         float *result);

#endif
