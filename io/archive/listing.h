// Which files of some folders are samples. Not collective.
#ifndef CS_IO_ARCHIVE_LISTING_H
#define CS_IO_ARCHIVE_LISTING_H

#include "io/archive/index.h"
#include "io/archive/selection.h"

typedef struct {
    char *folder; // that holds them all
    int64_t count;
    char **names; // paths from there, sorted bytewise
} cs_listing;

// The folder of a path that names a folder, one file or a Zarr store. The caller frees it.
char *cs_data_folder(const char *path);

// Where the statistics of a selection lie unless a user says otherwise. The caller frees it.
char *cs_statistics_beside(const cs_selection *selection);

// Opens only files of unknown extension that `index` (which may be NULL) lacks. `masks` is as in
// cs_dataset_options. Fails if there are none. Free the listing even then.
bool cs_list_samples(const cs_selection *selection, const cs_index *index, bool masks, cs_listing *listing,
                     cs_error *error);
void cs_listing_free(cs_listing *listing);

// Gives the ranks of `comm` the listing of its rank 0; theirs must be all zeros. Collective.
void cs_listing_broadcast(cs_listing *listing, MPI_Comm comm);

#endif
