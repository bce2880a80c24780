// ecCodes trusts the sizes within a GRIB 2 field's packed values, and reads or writes beyond its memory where
// they are damaged.
#ifndef CS_IO_FORMAT_GRIB_PACKING_H
#define CS_IO_FORMAT_GRIB_PACKING_H

#include "io/format/grib_sections.h"

// For a message from cs_grib_read, with its values: whether those sizes agree with each other and the grid.
bool cs_grib_packing_is_sound(const unsigned char *message, const cs_grib_place *place, int64_t points);

#endif
