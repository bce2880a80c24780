// Fields and classes as coloured pictures.
#ifndef CS_IO_OUTPUT_SHADING_H
#define CS_IO_OUTPUT_SHADING_H

#include "core/geo/grid.h"
#include "io/output/picture.h"

enum { CS_SHADES = 48, CS_NO_OUTLINE = 0 };
#define CS_MISSING_COLOUR ((cs_colour){200, 200, 200})

// The values that get the lightest and the darkest shade.
typedef struct {
    double low, high;
    bool diverging; // it runs from brown through white to blue
} cs_shade_range;

// Round limits that hold the finite values.
cs_shade_range cs_shade_range_of(const float *values, size_t count);

// Such limits at the same distance from 0, for differences.
cs_shade_range cs_diverging_range_of(const float *values, size_t count);

// Shade 0..CS_SHADES-1, from white to dark blue unless the range diverges.
cs_colour cs_shade_colour(cs_shade_range range, int shade);
cs_colour cs_colour_of_class(int class_id);

// A north-up picture of `values` (on `grid`), sampled at `height` x `width` points that are even in latitude
// and longitude. Missing values are grey.
cs_picture cs_shade_field(const cs_grid *grid, const float *values, cs_shade_range range, int height,
                          int width);

// The outlines of the classes at the same points. Each lies `thickness` pixels deep within its patch, and has
// a white rim outside. All other pixels are CS_NO_OUTLINE.
cs_picture cs_outline_classes(const cs_grid *grid, const uint8_t *mask, int height, int width, int thickness);

// The outer edges of a grid's cells, in degrees.
typedef struct {
    double south, north, west, east;
} cs_extent;

cs_extent cs_grid_extent(const cs_grid *grid);

// The longitude, plus or minus whole turns, that lies within 180 degrees of the extent's middle.
double cs_extent_longitude(const cs_extent *extent, double lon);

// The grid's row and column under each of `height` x `width` even points, north first. The caller frees both.
void cs_grid_even_points(const cs_grid *grid, int height, int width, int **rows, int **columns);

#endif
