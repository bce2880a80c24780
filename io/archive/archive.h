// The files that a user has named, with the steps of each. One rank lists them and reads their index; the
// ranks share out the files, of which they open only those that the index does not cover; and sums of tables
// tell everyone the result. So a rank's memory and messages grow with the number of files and steps alone.
#ifndef CS_IO_ARCHIVE_ARCHIVE_H
#define CS_IO_ARCHIVE_ARCHIVE_H

#include "core/base/region.h"
#include "io/archive/listing.h"
#include "io/layout/source.h"

typedef struct {
    // Set by the caller, and borrowed. The rest starts as zeros.
    cs_selection selection;
    const cs_world *world; // may be NULL
    MPI_Comm comm;         // the ranks that see these files
    int rank, ranks;
    bool masks, skip_bad_files; // as in cs_dataset_options
    const char *stats_path;     // likewise
    cs_observer *observer;

    char *folder;
    cs_index index; // its class counts are on rank 0 alone, and hold for the files that are `counted`
    bool *counted;
    int64_t skipped_files;
    bool cut_short; // by `most_files`
    int kind_count;
    int *kind_of;  // (files)
    int *examples; // (kinds): the first file of each
} cs_data_archive;

// The following two are collective over the world, and all ranks get the same outcome.

// Looks at the first `most_files`, or with 0 at all. A file that has one of `channels` must be able to give
// it. Close the archive even after a failure.
bool cs_data_archive_open(cs_data_archive *archive, const cs_channels *channels, int64_t most_files,
                          cs_error *error);
// Looks again at the files of the `wanted` kinds whose steps depend on the channels.
bool cs_data_archive_refine(cs_data_archive *archive, const cs_channels *channels, const bool *wanted,
                            cs_error *error);
void cs_data_archive_close(cs_data_archive *archive);

// cs_world_agree, for an archive that may have no world.
bool cs_data_archive_agree(const cs_data_archive *archive, bool ok, cs_error *error);

// The path of a file, by its name or its number. The caller frees it.
char *cs_data_archive_locate(const cs_data_archive *archive, const char *name);
char *cs_data_archive_path(const cs_data_archive *archive, int64_t file);
// Opens a file by its name, retrying errors that may pass. Returns NULL on failure.
cs_source *cs_data_archive_source(const cs_data_archive *archive, const char *name,
                                  const cs_channels *channels, cs_source_detail detail, cs_error *error);

static inline const cs_sample *cs_steps_of(const cs_index *index, int64_t file) {
    return index->samples + index->files[file].first_sample;
}

// A single step without a time, which may serve every sample.
static inline bool cs_file_is_static(const cs_index *index, int64_t file) {
    return index->files[file].steps == 1 && !cs_steps_of(index, file)->time.calendar;
}

#endif
