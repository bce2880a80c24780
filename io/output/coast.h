// Coastlines for maps, from an ESRI shapefile of lines or polygons in degrees.
#ifndef CS_IO_OUTPUT_COAST_H
#define CS_IO_OUTPUT_COAST_H

#include "core/base/error.h"

#include <stddef.h>

typedef struct {
    float lat, lon;
    bool starts_line;
} cs_coast_point;

typedef struct {
    cs_coast_point *points;
    size_t count;
} cs_coast;

// Reads `path`, which must be valid. "none" gives no coast. NULL looks for Natural Earth's public-domain
// outlines where Debian's libplplot-data or libmagics++-data put them, and gives no coast without them.
bool cs_coast_read(cs_coast *coast, const char *path, cs_error *error);
// Natural Earth's land polygons at 1:50 million, or none without Debian's libmagics++-data.
bool cs_coast_read_land(cs_coast *coast, cs_error *error);
void cs_coast_free(cs_coast *coast);

#endif
