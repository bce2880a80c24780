// CF NetCDF-4 files of planes on an input's own grid: class masks, and the ids of events.
#ifndef CS_IO_OUTPUT_MASK_FILE_H
#define CS_IO_OUTPUT_MASK_FILE_H

#include "core/geo/calendar.h"
#include "io/archive/mask_name.h"
#include "io/file/files.h"
#include "io/output/mask_chunks.h"
#include "io/output/netcdf_output.h"

typedef struct {
    const cs_grid *grid;            // borrowed until the file is closed
    cs_calendar calendar;           // CS_NO_TIME leaves out the time coordinate
    int classes;                    // 0 makes `event_id` in place of `LABELS`
    bool probabilities;             // adds `probability`
    const cs_attribute *attributes; // global ones, ended by {0}
} cs_mask_layout;

typedef struct cs_mask_file cs_mask_file;

// Returns NULL on failure. The file gets its name only when it is closed.
cs_mask_file *cs_mask_file_create(const char *path, const cs_mask_layout *layout, cs_error *error);

// `chunks` holds a plane of uint8_t classes or int32_t ids, then a plane of floats for each class if the
// layout has probabilities. Steps come in rising order.
bool cs_mask_file_write_chunks(cs_mask_file *file, int64_t step, cs_time time, const cs_mask_chunks *chunks,
                               cs_error *error);
// The same from one plane (height, width) in the network's order, for a layout without probabilities.
bool cs_mask_file_write(cs_mask_file *file, int64_t step, cs_time time, const void *plane, cs_error *error);

// Writes what is left after the last step, without giving the file its name.
bool cs_mask_file_flush(cs_mask_file *file, cs_error *error);

// Keeps the file if `ok`. Takes NULL.
bool cs_mask_file_close(cs_mask_file *file, bool ok, cs_error *error);

#endif
