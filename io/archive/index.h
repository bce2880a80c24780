// The files of a folder and their steps, as stats.h5 and the cache store them. Nothing here is collective.
#ifndef CS_IO_ARCHIVE_INDEX_H
#define CS_IO_ARCHIVE_INDEX_H

#include "io/archive/entries.h"
#include "io/file/hdf5.h"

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
    int64_t reading;       // stands for the --labels and --mesh that it was made with; 0 for neither
} cs_index;

// Writes the group /index and the file's format and version.
bool cs_index_write(hid_t file, const cs_index *index);
// An index only saves work, so one that is absent, damaged or of a later version comes back empty.
cs_index cs_index_read(const char *path);
// For one that owns its tables and names.
void cs_index_free(cs_index *index);

// The file of that name among those sorted by name, or NULL.
const cs_data_file *cs_find_data_file(const cs_data_file *files, int64_t count, const char *name);

#endif
