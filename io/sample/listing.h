// Which files of a folder are samples. Not collective.
#ifndef CS_IO_SAMPLE_LISTING_H
#define CS_IO_SAMPLE_LISTING_H

#include "io/sample/statistics_file.h"

typedef struct {
    char *folder;
    int64_t count;
    char **names; // sorted bytewise
} cs_listing;

// The folder of a path that names a folder or one file. The caller frees it.
char *cs_data_folder(const char *path);

// Opens only files of unknown extension that `index` (which may be NULL) lacks. `masks` is as in
// cs_dataset_options. Fails if there are none. Free the listing even then.
bool cs_list_samples(const char *path, const cs_index *index, bool masks, cs_listing *listing,
                     cs_error *error);
void cs_listing_free(cs_listing *listing);

// Gives the ranks of `comm` the listing of its rank 0; theirs must be all zeros. Collective.
void cs_listing_broadcast(cs_listing *listing, MPI_Comm comm);

#endif
