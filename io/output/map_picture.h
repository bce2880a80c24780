// One step's classes on a map, as a PNG with a date, axes, a colour bar and a legend.
#ifndef CS_IO_OUTPUT_MAP_PICTURE_H
#define CS_IO_OUTPUT_MAP_PICTURE_H

#include "core/geo/calendar.h"
#include "core/geo/grid.h"
#include "io/output/coast.h"

#include <stdint.h>

// All is borrowed.
typedef struct {
    const cs_grid *grid;
    cs_time time;
    const char *sample; // its name
    const float *field;
    const char *field_label; // with the units
    const uint8_t *mask;
    uint32_t sought;   // bit k is set if the legend is to show class k
    const char *maker; // what made the mask, such as "Predicted by best.h5"
    const cs_coast *coast;
} cs_map_picture;

// Any number of threads may call it at once.
bool cs_map_picture_write(const cs_map_picture *content, const char *path, cs_error *error);

#endif
