// Making a sample out of its pieces. Any number of threads may read at once.
#ifndef CS_IO_ARCHIVE_ASSEMBLY_H
#define CS_IO_ARCHIVE_ASSEMBLY_H

#include "io/archive/join.h"
#include "io/archive/open_files.h"

typedef struct cs_joined_data {
    cs_data_archive archive;
    cs_recipe recipe;
    cs_join join;
    cs_open_files *files;
    const cs_grid
        *grid; // borrowed: that of all samples; NULL leaves each on the grid of the file that leads it
    // The first sample, as if it were one file: its grid, channels, matches and labels. Nothing can be read.
    cs_source description;
} cs_joined_data;

// Whether every sample is a step of one file, as it is stored.
bool cs_joined_is_plain(const cs_joined_data *data);

static inline cs_piece cs_joined_piece(const cs_joined_data *data, int64_t sample, int part) {
    return cs_join_piece(&data->join, &data->archive, &data->recipe, sample, part);
}

// Whether a sample has what a field needs.
bool cs_joined_has(const cs_joined_data *data, int64_t sample, int field);

// As cs_source_read.
bool cs_joined_read(const cs_joined_data *data, int64_t sample, int classes, cs_request *request,
                    cs_error *error);

#endif
