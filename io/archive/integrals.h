// Water vapour and its transport, from humidity and winds on levels: the integrals of q, q u and q v over
// pressure, divided by gravity, by the trapezoid rule over the levels that are above the ground and not
// missing.
#ifndef CS_IO_ARCHIVE_INTEGRALS_H
#define CS_IO_ARCHIVE_INTEGRALS_H

#include "io/archive/band.h"

typedef struct {
    const cs_source *source; // NULL for a wind that is not wanted
    int step, channel;
} cs_column;

// Fails unless they can be integrated together: the humidity first, then the two winds.
bool cs_check_columns(const cs_column columns[3], bool has_surface_pressure, cs_error *error);

// Fills those of `results` that are not NULL: TMQ, IVTX and IVTY, with NaN where no level is valid.
// `surface_pressure` may be NULL. It holds only a few levels at a time.
bool cs_integrate_columns(cs_sample_band *band, const cs_column columns[3], const float *surface_pressure,
                          float *const results[3], cs_error *error);

#endif
