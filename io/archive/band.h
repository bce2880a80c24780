// Reading the pieces of a joined sample on one band of its grid, whatever their own grids.
#ifndef CS_IO_ARCHIVE_BAND_H
#define CS_IO_ARCHIVE_BAND_H

#include "io/layout/source.h"

typedef struct {
    const cs_grid *grid;
    int first_row, rows;
    bool allow_absurd;
    int64_t bytes;     // added to
    int64_t uncovered; // the most pixels that a mesh has left empty in a plane
} cs_sample_band;

static inline int64_t cs_band_pixels(const cs_sample_band *band) {
    return (int64_t)band->rows * band->grid->width;
}

// Whether a source has the band's points, so that its values need no interpolation.
bool cs_band_fits(const cs_sample_band *band, const cs_source *source);

// The fields must not be scaled unless the source fits. Adds to `missing`, unless that is NULL.
bool cs_band_read_fields(cs_sample_band *band, const cs_source *source, int step,
                         const cs_wanted_field *wanted, int count, int64_t *missing, cs_error *error);
bool cs_band_read_labels(cs_sample_band *band, const cs_source *source, int step, int set, int classes,
                         uint8_t *labels, cs_error *error);
// The eastward and the northward part of the x direction of the source's mesh.
bool cs_band_read_directions(const cs_sample_band *band, const cs_source *source, int step, float *east,
                             float *north, cs_error *error);

#endif
