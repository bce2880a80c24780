// A latitude-longitude grid as the network sees it, and the way back to a file's own order.
#ifndef CS_CORE_GEO_GRID_H
#define CS_CORE_GEO_GRID_H

#include "core/base/error.h"
#include "core/base/numeric.h"

#include <stdint.h>

// It owns its arrays; all zeros is an empty grid, which may be freed.
typedef struct {
    int height, width;
    double *lat; // (height) degrees north, rising
    double *lon; // (width) degrees east, rising: from 0 if `wraps`, else from the file's western edge
    bool wraps;  // it goes round the globe, so the last column touches the first

    // The file's value at (i, j) is the network's at (row_of[i], column_of[j]).
    int file_width;              // width + 1 where the file repeats its first longitude
    double *file_lat, *file_lon; // (height), (file_width), as stored
    int *row_of, *column_of;     // (height), (file_width)
} cs_grid;

// From a file's coordinates, in either direction and any range of longitude. Fails if they are not in order,
// if the latitudes have a gap, or if the longitudes are not evenly spaced.
bool cs_grid_from_coordinates(cs_grid *grid, const double *lat, int height, const double *lon, int width,
                              cs_error *error);
// From pole to pole and from 0 east: the grid of an HDF5 sample.
cs_grid cs_grid_global(int height, int width);
cs_grid cs_grid_copy(const cs_grid *grid);
void cs_grid_free(cs_grid *grid);

// Whether the network sees the same points, to a hundredth of the spacing, whatever the files' orders.
bool cs_grid_equal(const cs_grid *a, const cs_grid *b);

// Mean steps in degrees; 0 along a side of one point.
double cs_grid_lat_spacing(const cs_grid *grid);
double cs_grid_lon_spacing(const cs_grid *grid);

// The row and the column whose cell holds a place; -1 beyond the grid.
int cs_nearest_row(const cs_grid *grid, double lat);
int cs_nearest_column(const cs_grid *grid, double lon);

// row x width + column, round the seam of a global grid; -1 beyond the grid.
static inline int64_t cs_pixel_at(const cs_grid *grid, int row, int column) {
    const bool outside = column < 0 || column >= grid->width;
    if (row < 0 || row >= grid->height || (outside && !grid->wraps))
        return -1;
    return (int64_t)row * grid->width + (outside ? cs_wrap(column, grid->width) : column);
}

// Copies a (height, width) plane of values of `size` bytes to (height, file_width) in the file's order.
void cs_grid_to_file_order(const cs_grid *grid, const void *plane, int size, void *file_plane);

#endif
