// The statistics of a folder's channels in stats.h5, beside its index. Nothing here is collective.
#ifndef CS_IO_SAMPLE_STATISTICS_FILE_H
#define CS_IO_SAMPLE_STATISTICS_FILE_H

#include "io/archive/index.h"
#include "io/layout/source.h"

// The min and max of the source's channels: by name where the file has names, else in the data's order.
// Channels that come from the grid get the source's own.
bool cs_statistics_read_range(const char *path, const cs_source *source, cs_normalization *range,
                              cs_error *error);
// All its channels, in its own order. A file without names must hold the 16 of CAM5.
bool cs_statistics_read_all(const char *path, cs_channels *channels, cs_normalization *range,
                            cs_error *error);

#endif
