// GRIB 1 and 2. The messages of a file are arranged as variables along time, members and levels.
#ifndef CS_IO_FORMAT_GRIB_H
#define CS_IO_FORMAT_GRIB_H

#include "io/format/header.h"

extern const cs_file_format cs_grib_format;

#endif
