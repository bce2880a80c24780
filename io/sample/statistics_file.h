// stats.h5: the statistics of a folder's channels, and an index of its samples. Nothing here is collective.
#ifndef CS_IO_SAMPLE_STATISTICS_FILE_H
#define CS_IO_SAMPLE_STATISTICS_FILE_H

#include "io/file/hdf5.h"
#include "io/layout/source.h"
#include "io/sample/entries.h"

#define CS_STATISTICS_NAME "stats.h5"
#define CS_STATISTICS_FORMAT "climseg-stats"
enum { CS_STATISTICS_VERSION = 2 }; // version 1 lacks the files' identities

// What `climseg-data stage` leaves in a node's folder: the index of the folder that it copied from.
#define CS_STAGE_NAME ".climseg-stage.h5"

typedef struct {
    int64_t file_count, count;
    cs_data_file *files; // sorted by name
    cs_sample *samples;
    int classes, label_id;
    int64_t *class_pixels; // (count, classes) of that label set; or NULL
    uint8_t *staged;       // (count): whether a sample is this node's; or NULL
} cs_index;

// Writes the group /index and the file's format and version.
bool cs_index_write(hid_t file, const cs_index *index);
// An index only saves work, so one that is absent, damaged or of a later version comes back empty.
cs_index cs_index_read(const char *path);
// For one from cs_index_read.
void cs_index_free(cs_index *index);

// The file of that name among those sorted by name, or NULL.
const cs_data_file *cs_find_data_file(const cs_data_file *files, int64_t count, const char *name);

// The min and max of the source's channels: by name where the file has names, else in the data's order.
// Channels that come from the grid get the source's own.
bool cs_statistics_read_range(const char *path, const cs_source *source, cs_normalization *range,
                              cs_error *error);

#endif
