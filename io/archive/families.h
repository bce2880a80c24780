// Sorting files by what they hold. Those with a variable in common are a family: the pieces of one series.
// Families that meet in time complete each other, as ERA5's single levels and pressure levels do.
#ifndef CS_IO_ARCHIVE_FAMILIES_H
#define CS_IO_ARCHIVE_FAMILIES_H

#include "io/archive/archive.h"

// Whether the two have a name in common. The surface pressure comes with every variable on hybrid levels, and
// counts only where it stands alone in both.
bool cs_channels_overlap(const cs_channels *a, const cs_channels *b);

// All that the first file offers, and what the families that complete it add. Sets `families` to their
// number. Collective over the archive's world.
bool cs_offered_channels(const cs_data_archive *archive, cs_channels *channels, int *families,
                         cs_error *error);

#endif
