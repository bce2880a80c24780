// A latitude-longitude map as SVG. Layers are drawn in the order of the calls between begin and end.
#ifndef CS_IO_OUTPUT_MAP_H
#define CS_IO_OUTPUT_MAP_H

#include "io/output/coast.h"
#include "io/output/shading.h"

#include <stdio.h>

typedef struct {
    FILE *out;
    const cs_grid *grid; // borrowed
    cs_extent extent;
    double size;  // 1 for the width of the page
    double scale; // drawing units a degree
    // The colour bar, once a field is drawn.
    cs_shade_range range;
    const char *field_label;
} cs_geo_map;

cs_geo_map cs_geo_map_begin(FILE *out, const cs_grid *grid);
// One of two side by side.
cs_geo_map cs_geo_map_begin_small(FILE *out, const cs_grid *grid);
// Adds the frame, the axes and the colour bar.
void cs_geo_map_end(const cs_geo_map *map);

// `label` must last until the map's end.
bool cs_geo_map_field(cs_geo_map *map, const float *values, cs_shade_range range, const char *label,
                      cs_error *error);
void cs_geo_map_coast(const cs_geo_map *map, const cs_coast *coast);

// The outline of one class of `mask`: solid in the class's colour, or dashed and dark round a tint of it.
void cs_geo_map_outline(const cs_geo_map *map, const uint8_t *mask, int class_id, bool dashed);

// A line through `count` points that takes the short way across the map's edge.
void cs_geo_map_track(const cs_geo_map *map, const double *lat, const double *lon, size_t count,
                      const char *colour);
void cs_geo_map_dot(const cs_geo_map *map, double lat, double lon, const char *colour);

#endif
