// The HDF5 layouts: pair, single, MLPerf DeepCAM and merged. All keep their arrays in the group /climate.
#ifndef CS_IO_LAYOUT_HDF5_LAYOUTS_H
#define CS_IO_LAYOUT_HDF5_LAYOUTS_H

#include "io/layout/contents.h"

bool cs_open_hdf5_layout(cs_source *source, cs_error *error);

#endif
